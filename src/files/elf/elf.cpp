#include "files/elf/elf.hpp"

#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <fstream>

#include "host/folders.hpp"

namespace tracefab {
namespace {

InputError libelf_failure(const std::filesystem::path& path) {
    return {path.string(), fmt::format("the ELF file is cut off or damaged ({}); build it again", elf_errmsg(-1))};
}

void add_segment(ElfFile& elf, const GElf_Phdr& header, ByteView content, const std::filesystem::path& path) {
    if (header.p_filesz == 0 || (header.p_type != PT_LOAD && header.p_type != PT_INTERP)) {
        return;
    }
    if (header.p_offset > content.size() || header.p_filesz > content.size() - header.p_offset) {
        throw error_at(path, content.size(), "the ELF file ends before one of its segments does; build it again");
    }
    if (header.p_type == PT_INTERP) {
        const ByteView name = content.subspan(header.p_offset, header.p_filesz);
        elf.interpreter.emplace(name.begin(), std::find(name.begin(), name.end(), 0));
    } else if ((header.p_flags & PF_X) != 0) {
        elf.code.push_back({Address{header.p_vaddr}, header.p_offset, header.p_filesz});
    }
}

std::vector<std::string> needed_libraries(Elf* handle) {
    std::vector<std::string> names;
    for (Elf_Scn* section = elf_nextscn(handle, nullptr); section != nullptr; section = elf_nextscn(handle, section)) {
        GElf_Shdr header{};
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNAMIC) {
            continue;
        }
        GElf_Dyn entry{};
        for (int index = 0; gelf_getdyn(elf_getdata(section, nullptr), index, &entry) != nullptr; ++index) {
            if (const char* name =
                    entry.d_tag == DT_NEEDED ? elf_strptr(handle, header.sh_link, entry.d_un.d_val) : nullptr) {
                names.emplace_back(name);
            }
        }
    }
    return names;
}

}  // namespace

std::shared_ptr<Elf> open_elf(ByteView file) {
    elf_version(EV_CURRENT);
    // It writes only when asked to update the file.
    return {elf_memory(reinterpret_cast<char*>(const_cast<std::uint8_t*>(file.data())), file.size()), elf_end};
}

std::vector<Mapping> ElfFile::code_mappings(std::uint64_t bias, const std::string& path) const {
    std::vector<Mapping> mappings;
    for (const Segment& segment : code) {
        const std::uint64_t lead = segment.file_offset % page_size;
        mappings.push_back({.start = segment.address + (bias - lead),
                            .size = round_up(lead + segment.size, page_size),
                            .file_offset = segment.file_offset - lead,
                            .path = path,
                            .file = content});
    }
    return mappings;
}

bool is_elf_file(const std::filesystem::path& path) {
    std::string start(SELFMAG, '\0');
    return is_file(path) && std::ifstream(path).read(start.data(), SELFMAG) && start == ELFMAG;
}

ElfFile read_elf(const std::filesystem::path& path) {
    const auto content = std::make_shared<Bytes>(read_whole_file(path));
    const ByteView magic = bytes_of(ELFMAG);
    if (content->size() < magic.size() || !std::equal(magic.begin(), magic.end(), content->begin())) {
        throw InputError(path.string(), "this is not an ELF file; name a compiled and linked Linux program");
    }
    const std::shared_ptr<Elf> handle = open_elf(*content);
    GElf_Ehdr header{};
    if (!handle || gelf_getehdr(handle.get(), &header) == nullptr) {
        throw libelf_failure(path);
    }
    ElfFile elf{.content = content,
                .machine = header.e_machine,
                .little_endian_64 = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB,
                .entry = Address{header.e_entry},
                .libraries = needed_libraries(handle.get())};
    for (int index = 0; index < header.e_phnum; ++index) {
        GElf_Phdr segment{};
        if (gelf_getphdr(handle.get(), index, &segment) == nullptr) {
            throw libelf_failure(path);
        }
        add_segment(elf, segment, *content, path);
    }
    std::ranges::sort(elf.code, {}, &ElfFile::Segment::address);
    return elf;
}

}  // namespace tracefab
