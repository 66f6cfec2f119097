// Files that a command line names as FILE or FILE@NUMBER.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "files/elf/elf.hpp"

namespace tracefab::cli {

std::pair<std::string, std::optional<std::string>> file_and_bias(const std::string& word);

/// Reads the ELF file that the word names, and adds its code. It must not overlap what is there.
ElfFile place_elf(const std::string& word, CodeMap& code);

}  // namespace tracefab::cli
