#include "tracefab/formats/isa/isa.hpp"

#include <array>

#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab {

std::span<const Isa* const> known_isas() {
    static constexpr std::array isas{&aarch64::isa};
    return isas;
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
