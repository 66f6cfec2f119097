#include "tracefab/formats/isa/isa.hpp"

#include <array>

#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"

namespace tracefab {

std::span<const Isa* const> known_isas() {
    static constexpr std::array isas{&aarch64::isa, &rv64::isa};
    return isas;
}

const Isa* isa_named(std::string_view name) {
    for (const Isa* isa : known_isas()) {
        if (isa->name == name) {
            return isa;
        }
    }
    return nullptr;
}

const Isa* isa_of_elf_machine(std::uint16_t machine) {
    for (const Isa* isa : known_isas()) {
        if (isa->elf_machine == machine) {
            return isa;
        }
    }
    return nullptr;
}

}  // namespace tracefab
