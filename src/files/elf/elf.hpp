#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "files/elf/mapping.hpp"
#include "host/binary_file.hpp"

struct Elf;

namespace tracefab {

/// For libelf, whose functions all fail on it if the bytes are not ELF. The bytes must outlive it.
std::shared_ptr<Elf> open_elf(ByteView file);

/// What a loader reads from an ELF file.
struct ElfFile {
    static constexpr std::uint64_t page_size = 4 * kibibyte;

    /// A loadable segment that holds code.
    struct Segment {
        Address address{};
        std::uint64_t file_offset = 0;
        std::uint64_t size = 0;
    };

    std::shared_ptr<const Bytes> content;
    std::uint16_t machine = 0;
    bool little_endian_64 = false;
    Address entry{};
    std::optional<std::string> interpreter;  ///< The loader that a dynamic program asks for.
    std::vector<Segment> code;               ///< Lowest first. Empty for an object file.
    std::vector<std::string> libraries;      ///< Those that it names as needed.

    /// The pages that Linux maps for the code when it adds `bias` to every address.
    std::vector<Mapping> code_mappings(std::uint64_t bias, const std::string& path) const;
};

/// Whether it is a regular file that starts as ELF does.
bool is_elf_file(const std::filesystem::path& path);

/// Throws InputError if the file is not ELF, or is cut off.
ElfFile read_elf(const std::filesystem::path& path);

}  // namespace tracefab
