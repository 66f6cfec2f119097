#include "cli/placed_images.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/quantities.hpp"

namespace tracefab::cli {

std::pair<std::string, std::optional<std::string>> file_and_bias(const std::string& word) {
    std::error_code ignored;
    const std::size_t at = std::filesystem::exists(word, ignored) ? std::string::npos : word.rfind('@');
    return {word.substr(0, at), at != std::string::npos ? std::optional(word.substr(at + 1)) : std::nullopt};
}

ElfFile place_elf(const std::string& word, CodeMap& code) {
    const auto [path, bias] = file_and_bias(word);
    ElfFile elf = read_elf(path);
    const std::uint64_t shift = bias ? parse_count(Json::from_flag("--elf", *bias)) : 0;
    // Only the segments themselves, since two images may share a page.
    for (const ElfFile::Segment& segment : elf.code) {
        const Address start = segment.address + shift;
        const auto overlapped = std::ranges::find_if(code, [&](const Mapping& other) {
            return start < other.start + other.size && other.start < start + segment.size;
        });
        if (overlapped != code.end()) {
            throw InputError(path,
                             fmt::format("its code overlaps that of {}; say where each was loaded, as in {}@0x10000",
                                         overlapped->path, path));
        }
        code.push_back({start, segment.size, segment.file_offset, path, elf.content});
    }
    return elf;
}

}  // namespace tracefab::cli
