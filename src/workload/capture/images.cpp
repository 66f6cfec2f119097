#include "workload/capture/images.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "files/recording/layout.hpp"
#include "host/lists.hpp"
#include "workload/signal_trampoline.hpp"

namespace tracefab {

CapturedImages::CapturedImages(CapturedFiles& files, const CapturedProgram& guest, const qemu::Loaded& loaded,
                               Milestone exec)
    : files_(&files), isa_(guest.isa), sysroot_(guest.sysroot), exec_(exec) {
    add_image(guest.program, loaded.program_code - guest.program.elf.code.front().address);
    if (guest.loader) {
        add_image(*guest.loader, loaded.entry - guest.loader->elf.entry);
    }
}

std::vector<Mapping> CapturedImages::mappings() const {
    return list_of(entries_, &Entry::mapping);
}

void CapturedImages::add_image(const CapturedProgram::Image& image, std::uint64_t bias) {
    std::shared_ptr<const Bytes> content = image.elf.content;
    for (Mapping& mapping : image.elf.code_mappings(bias, files_->name_of(image.path, sysroot_, content))) {
        mapping.file = content;
        entries_.push_back({mapping});
    }
}

std::optional<Mapping> CapturedImages::map(const std::filesystem::path& file, Address start, std::uint64_t size,
                                           std::uint64_t file_offset, const Mark& by) {
    std::error_code failure;
    const std::uint64_t file_size = std::filesystem::file_size(file, failure);
    if (failure || file_offset >= file_size || file_size > recording::most_image_bytes ||
        access(file.c_str(), R_OK) != 0) {
        return std::nullopt;
    }
    Mapping mapping{.start = start,
                    .size = round_up(size, ElfFile::page_size),
                    .file_offset = file_offset,
                    .file = std::make_shared<const Bytes>(read_whole_file(file))};
    mapping.path = files_->name_of(file, sysroot_, mapping.file);
    std::erase_if(entries_,
                  [&](const Entry& old) { return old.mapping.start == start && old.mapping.size <= mapping.size; });
    return entries_.emplace_back(Entry{mapping, by}).mapping;
}

std::optional<Mapping> CapturedImages::map_if_trampoline(Address start, ByteView code) {
    if (!is_signal_trampoline(*isa_, code)) {
        return std::nullopt;
    }
    return entries_.emplace_back(Entry{signal_trampoline_mapping(*isa_, start, code)}).mapping;
}

const CapturedImages::Entry* CapturedImages::find(Address start, ByteView code) const {
    const auto entry = std::find_if(entries_.rbegin(), entries_.rend(),
                                    [start](const Entry& one) { return start - one.mapping.start < one.mapping.size; });
    if (entry == entries_.rend()) {
        return nullptr;
    }
    const ByteView file = *entry->mapping.file;
    const std::uint64_t offset = entry->mapping.file_offset + (start - entry->mapping.start);
    const bool holds =
        offset + code.size() <= file.size() && std::equal(code.begin(), code.end(), file.subspan(offset).begin());
    return holds ? &*entry : nullptr;
}

std::string CapturedFiles::name_of(const std::filesystem::path& file,
                                   const std::optional<std::filesystem::path>& sysroot,
                                   std::shared_ptr<const Bytes>& content) {
    std::filesystem::path path = std::filesystem::weakly_canonical(file);
    if (sysroot) {
        const std::filesystem::path inside = path.lexically_relative(*sysroot);
        path = !inside.empty() && *inside.begin() != ".." ? "/" / inside : path;
    }
    std::string base = path.string();
    std::ranges::replace_if(
        base, [](unsigned char letter) { return letter < ' '; }, '?');
    // A file that was rewritten between two mappings needs a second name.
    for (unsigned version = 1;; ++version) {
        std::string name = version == 1 ? base : fmt::format("{}~{}", base, version);
        const std::shared_ptr<const Bytes>& held = files_.try_emplace(name, content).first->second;
        if (held == content || *held == *content) {
            if (version > 1) {
                warnings_.add(fmt::format("two different files ran as {}: the later is recorded as {}", base, name));
            }
            content = held;
            return name;
        }
    }
}

}  // namespace tracefab
