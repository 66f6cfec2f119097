#pragma once

#include <span>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::cli {

struct PlacedImages {
    CodeMap code;
    const Isa* isa = nullptr;  ///< Null if there are none.
};

/// Each word is the name of an ELF file, or that with "@BIAS" after it. All must be of the same one among `isas`.
PlacedImages place_images(const std::vector<std::string>& words, std::span<const Isa* const> isas);

}  // namespace tracefab::cli
