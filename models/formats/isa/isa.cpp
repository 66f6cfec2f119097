#include "tracefab/formats/isa/isa.hpp"

#include <algorithm>
#include <array>

#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"

namespace tracefab {

std::span<const Isa* const> known_isas() {
    static constexpr std::array isas{&aarch64::isa, &rv64::isa};
    return isas;
}

const Isa* isa_named(std::string_view name) {
    const auto found = std::ranges::find(known_isas(), name, &Isa::name);
    return found != known_isas().end() ? *found : nullptr;
}

const Isa* isa_of_elf_machine(std::uint16_t machine) {
    const auto found = std::ranges::find(known_isas(), machine, &Isa::elf_machine);
    return found != known_isas().end() ? *found : nullptr;
}

}  // namespace tracefab
