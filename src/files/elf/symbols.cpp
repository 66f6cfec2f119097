#include "files/elf/symbols.hpp"

#include <cxxabi.h>
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <iterator>
#include <memory>
#include <tuple>

namespace tracefab {
namespace {

/// As much of that stretch as there is.
ByteView part_of(ByteView bytes, std::uint64_t offset, std::uint64_t size) {
    const ByteView rest = bytes.subspan(std::min(offset, bytes.size()));
    return rest.first(std::min(size, rest.size()));
}

template <class Entry>
std::vector<Entry> entries_of(ByteView table) {
    std::vector<Entry> entries(table.size() / sizeof(Entry));
    if (!entries.empty()) {
        std::memcpy(entries.data(), table.data(), entries.size() * sizeof(Entry));
    }
    return entries;
}

/// All zeros unless the file is 64-bit little-endian ELF.
Elf64_Ehdr elf_header_of(ByteView file) {
    const auto headers = entries_of<Elf64_Ehdr>(part_of(file, 0, sizeof(Elf64_Ehdr)));
    if (headers.empty() || std::memcmp(headers[0].e_ident, ELFMAG, SELFMAG) != 0 ||
        headers[0].e_ident[EI_CLASS] != ELFCLASS64 || headers[0].e_ident[EI_DATA] != ELFDATA2LSB) {
        return {};
    }
    return headers[0];
}

std::vector<Elf64_Shdr> sections_of(ByteView file) {
    const Elf64_Ehdr header = elf_header_of(file);
    return entries_of<Elf64_Shdr>(part_of(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
}

bool names_function(const Elf64_Sym& symbol) {
    const unsigned type = ELF64_ST_TYPE(symbol.st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/// Calls `visit(symbol, section, offset, size, name)` for each named symbol that lies in a section. The name ends at
/// its first null. Hand-written code often gives no size, and then reaches to the end of the section.
template <class Visit>
void visit_symbols(ByteView file, Visit&& visit) {
    const std::vector<Elf64_Shdr> sections = sections_of(file);
    for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
        const auto table = std::find_if(sections.begin(), sections.end(),
                                        [type](const Elf64_Shdr& section) { return section.sh_type == type; });
        if (table == sections.end() || table->sh_link >= sections.size()) {
            continue;
        }
        const ByteView names = part_of(file, sections[table->sh_link].sh_offset, sections[table->sh_link].sh_size);
        for (const Elf64_Sym& symbol : entries_of<Elf64_Sym>(part_of(file, table->sh_offset, table->sh_size))) {
            const ByteView name = part_of(names, symbol.st_name, names.size());
            if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= sections.size() || name.empty() || name[0] == 0) {
                continue;
            }
            const Elf64_Shdr& home = sections[symbol.st_shndx];
            if (const std::uint64_t into = symbol.st_value - home.sh_addr; into < home.sh_size) {
                visit(symbol, home, home.sh_offset + into, symbol.st_size != 0 ? symbol.st_size : home.sh_size - into,
                      name);
            }
        }
    }
}

}  // namespace

std::vector<CodeSymbol> code_symbols(ByteView file) {
    std::map<std::pair<std::uint64_t, std::string>, std::pair<CodeSymbol, bool>> found;
    visit_symbols(file, [&](const Elf64_Sym& symbol, const Elf64_Shdr& home, std::uint64_t offset, std::uint64_t size,
                            ByteView text) {
        // Names that start with a dollar only tell code from data.
        const bool is_label =
            ELF64_ST_TYPE(symbol.st_info) == STT_NOTYPE && (home.sh_flags & SHF_EXECINSTR) != 0 && text[0] != '$';
        if (names_function(symbol) || is_label) {
            const std::string name(text.begin(), std::find(text.begin(), text.end(), 0));
            const bool is_sized = symbol.st_size != 0;
            found.try_emplace({offset, name},
                              CodeSymbol{name, offset, size, ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL}, is_sized);
        }
    });
    std::vector<CodeSymbol> symbols;
    for (auto& [key, entry] : found) {
        auto& [symbol, is_sized] = entry;
        if (const auto next = found.lower_bound({symbol.offset + 1, {}}); !is_sized && next != found.end()) {
            symbol.size = std::min(symbol.size, next->first.first - symbol.offset);
        }
        symbols.push_back(std::move(symbol));
    }
    return symbols;
}

std::vector<Symbols::Function> Symbols::functions_in(ByteView file) {
    std::vector<Function> functions;
    visit_symbols(file, [&](const Elf64_Sym& symbol, const Elf64_Shdr& /*home*/, std::uint64_t offset,
                            std::uint64_t size, ByteView name) {
        if (names_function(symbol)) {
            functions.push_back({offset, size, name, ELF64_ST_BIND(symbol.st_info) == STB_WEAK});
        }
    });
    // Of a function's aliases, the one that programmers use has no leading underscore, and if there are several, is not
    // weak.
    std::stable_sort(functions.begin(), functions.end(), [](const Function& one, const Function& other) {
        return std::tuple(one.start, one.name[0] == '_', one.is_weak) <
               std::tuple(other.start, other.name[0] == '_', other.is_weak);
    });
    const auto same_start = [](const Function& one, const Function& other) { return one.start == other.start; };
    functions.erase(std::unique(functions.begin(), functions.end(), same_start), functions.end());
    return functions;
}

bool has_sections(ByteView file) {
    const Elf64_Ehdr header = elf_header_of(file);
    return header.e_shnum != 0 && header.e_shoff < file.size();
}

bool is_entry_point(const Mapping& mapping, Address address) {
    const ByteView file = mapping.file ? ByteView(*mapping.file) : ByteView{};
    const Elf64_Ehdr header = elf_header_of(file);
    const std::uint64_t offset = mapping.file_offset + (address - mapping.start);
    const auto segments = entries_of<Elf64_Phdr>(part_of(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)));
    return std::any_of(segments.begin(), segments.end(), [&](const Elf64_Phdr& segment) {
        const std::uint64_t into = header.e_entry - segment.p_vaddr;
        return header.e_entry != 0 && segment.p_type == PT_LOAD && into < segment.p_filesz &&
               segment.p_offset + into == offset;
    });
}

std::string readable_name(const std::string& symbol) {
    const std::unique_ptr<char, decltype(&std::free)> full(
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr, std::free);
    if (!full) {
        return symbol;
    }
    std::string name = full.get();
    int depth = 0;
    for (std::size_t at = name.rfind(')'); at != std::string::npos; --at) {
        depth += static_cast<int>(name[at] == ')') - static_cast<int>(name[at] == '(');
        if (depth == 0) {
            return name.substr(0, at);
        }
    }
    return name;
}

const Symbols::Function* Symbols::function_in(const Mapping& mapping, std::uint64_t offset) {
    const auto [image, is_new] = by_image_.try_emplace(mapping.file);
    std::vector<Function>& functions = image->second;
    if (is_new && mapping.file) {
        functions = functions_in(*mapping.file);
    }
    const auto after = std::partition_point(functions.begin(), functions.end(),
                                            [offset](const Function& function) { return function.start <= offset; });
    const bool holds = after != functions.begin() && offset - std::prev(after)->start < std::prev(after)->size;
    return holds ? &*std::prev(after) : nullptr;
}

Address Symbols::function_start(const Mapping& mapping, Address address) {
    const Function* function = function_in(mapping, mapping.file_offset + (address - mapping.start));
    return function != nullptr ? mapping.start + (function->start - mapping.file_offset) : Address{};
}

std::string Symbols::function_at(std::span<const Mapping> mappings, Address address) {
    const auto mapping = std::find_if(mappings.rbegin(), mappings.rend(), [address](const Mapping& candidate) {
        return address >= candidate.start && address - candidate.start < candidate.size;
    });
    if (mapping == mappings.rend()) {
        return fmt::format("{:#x}", raw(address));
    }
    const std::uint64_t offset = mapping->file_offset + (address - mapping->start);
    if (const Function* function = function_in(*mapping, offset)) {
        return {function->name.begin(), std::find(function->name.begin(), function->name.end(), 0)};
    }
    return fmt::format("{}+{:#x}", std::filesystem::path(mapping->path).filename().string(), offset);
}

}  // namespace tracefab
