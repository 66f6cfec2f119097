#include "workload/guest_images.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "files/recording_layout.hpp"
#include "workload/signal_trampoline.hpp"

namespace tracefab {

std::vector<Mapping> GuestImages::load(const qemu::Loaded& loaded) {
    add_image(guest_.program, loaded.program_code - guest_.program.elf.code.front().address);
    if (guest_.loader) {
        add_image(*guest_.loader, loaded.entry - guest_.loader->elf.entry);
    }
    return mappings_;
}

void GuestImages::add_image(const GuestProgram::Image& image, std::uint64_t bias) {
    std::shared_ptr<const Bytes> content = image.elf.content;
    const std::vector<Mapping> added = image.elf.code_mappings(bias, name_of(image.path, content));
    mappings_.insert(mappings_.end(), added.begin(), added.end());
}

std::optional<Mapping> GuestImages::map(const std::filesystem::path& file, Address start, std::uint64_t size,
                                        std::uint64_t file_offset) {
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
    mapping.path = name_of(file, mapping.file);
    std::erase_if(mappings_, [&](const Mapping& old) { return old.start == start && old.size <= mapping.size; });
    return mappings_.emplace_back(mapping);
}

std::optional<Mapping> GuestImages::map_if_trampoline(Address start, ByteView code) {
    if (!is_signal_trampoline(*guest_.isa, code)) {
        return std::nullopt;
    }
    return mappings_.emplace_back(signal_trampoline_mapping(*guest_.isa, start, code));
}

bool GuestImages::holds(Address start, ByteView code) const {
    const auto mapping = std::find_if(mappings_.rbegin(), mappings_.rend(),
                                      [start](const Mapping& one) { return start - one.start < one.size; });
    if (mapping == mappings_.rend()) {
        return false;
    }
    const ByteView file = *mapping->file;
    const std::uint64_t offset = mapping->file_offset + (start - mapping->start);
    return offset + code.size() <= file.size() && std::equal(code.begin(), code.end(), file.subspan(offset).begin());
}

/// Also replaces `content` with an equal copy that is already held.
std::string GuestImages::name_of(const std::filesystem::path& file, std::shared_ptr<const Bytes>& content) {
    std::filesystem::path path = std::filesystem::weakly_canonical(file);
    if (guest_.sysroot) {
        const std::filesystem::path inside = path.lexically_relative(*guest_.sysroot);
        path = !inside.empty() && *inside.begin() != ".." ? "/" / inside : path;
    }
    std::string base = path.string();
    std::replace_if(
        base.begin(), base.end(), [](unsigned char letter) { return letter < ' '; }, '?');
    // A file that was rewritten between two mappings needs a second name.
    for (unsigned version = 1;; ++version) {
        std::string name = version == 1 ? base : fmt::format("{}~{}", base, version);
        const std::shared_ptr<const Bytes>& held = files_.try_emplace(name, content).first->second;
        if (held == content || *held == *content) {
            content = held;
            return name;
        }
    }
}

}  // namespace tracefab
