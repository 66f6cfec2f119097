#include "cli/placed_images.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/quantities.hpp"
#include "files/elf/elf.hpp"
#include "host/lists.hpp"

namespace tracefab::cli {
namespace {

std::pair<std::string, std::uint64_t> path_and_bias(const std::string& word) {
    std::error_code ignored;
    const std::size_t at = std::filesystem::exists(word, ignored) ? std::string::npos : word.rfind('@');
    return {word.substr(0, at),
            at != std::string::npos ? parse_count(Json::from_flag("--elf", word.substr(at + 1))) : 0};
}

}  // namespace

PlacedImages place_images(const std::vector<std::string>& words, std::span<const Isa* const> isas) {
    PlacedImages images;
    for (const std::string& word : words) {
        const auto [path, bias] = path_and_bias(word);
        const ElfFile elf = read_elf(path);
        const auto isa = std::ranges::find(isas, elf.machine, &Isa::elf_machine);
        if (isa == isas.end() || !elf.little_endian_64 || elf.code.empty()) {
            throw InputError(path, fmt::format("this is not a linked {} program or library",
                                               fmt::join(list_of(isas, &Isa::name), " or ")));
        }
        images.isa = *isa;
        isas = {isa, 1};
        // Only the segments themselves, since two images may share a page.
        for (const ElfFile::Segment& segment : elf.code) {
            const Address start = segment.address + bias;
            const auto overlapped = std::ranges::find_if(images.code, [&](const Mapping& other) {
                return start < other.start + other.size && other.start < start + segment.size;
            });
            if (overlapped != images.code.end()) {
                throw InputError(
                    path, fmt::format("its code overlaps that of {}; say where each was loaded, as in {}@0x10000",
                                      overlapped->path, path));
            }
            images.code.push_back({start, segment.size, segment.file_offset, path, elf.content});
        }
    }
    return images;
}

}  // namespace tracefab::cli
