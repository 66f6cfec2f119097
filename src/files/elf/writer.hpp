#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "host/binary_file.hpp"

namespace tracefab {

struct ElfSymbol {
    std::string name;
    Address address{};
    std::uint64_t size = 0;  ///< Of a function. Zero for a name that only marks a place.
};

/// A 64-bit little-endian executable that is linked at a fixed address, and holds only code.
struct ElfProgram {
    std::uint16_t machine = 0;
    std::uint32_t flags = 0;
    Address start{};  ///< Of the code, on a page boundary.
    Address entry{};
    Bytes code;
    std::vector<ElfSymbol> symbols;
};

/// Makes the file, and gives the mapping of its code.
Mapping elf_image(const ElfProgram& program, const std::string& path);

}  // namespace tracefab
