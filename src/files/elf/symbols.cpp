#include "files/elf/symbols.hpp"

#include <cxxabi.h>
#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <memory>
#include <tuple>

namespace tracefab {
namespace {

bool names_function(const GElf_Sym& symbol) {
    const unsigned type = GELF_ST_TYPE(symbol.st_info);
    return type == STT_FUNC || type == STT_GNU_IFUNC;
}

/// Calls `visit(symbol, section, offset, size, name)` for each named symbol that lies in a section. Hand-written code
/// often gives no size, and then reaches to the end of the section.
template <class Visit>
void visit_symbols(Elf* elf, Visit&& visit) {
    for (const std::uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
        GElf_Shdr table{};
        Elf_Scn* section = elf_nextscn(elf, nullptr);
        while (gelf_getshdr(section, &table) != nullptr && table.sh_type != type) {
            section = elf_nextscn(elf, section);
        }
        Elf_Data* const entries = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int index = 0; gelf_getsym(entries, index, &symbol) != nullptr; ++index) {
            const char* const name = elf_strptr(elf, table.sh_link, symbol.st_name);
            GElf_Shdr home{};
            if (name == nullptr || *name == 0 || symbol.st_shndx == SHN_UNDEF ||
                gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) == nullptr) {
                continue;
            }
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
    visit_symbols(open_elf(file).get(), [&](const GElf_Sym& symbol, const GElf_Shdr& home, std::uint64_t offset,
                                            std::uint64_t size, const char* name) {
        // Names that start with a dollar only tell code from data.
        const bool is_label =
            GELF_ST_TYPE(symbol.st_info) == STT_NOTYPE && (home.sh_flags & SHF_EXECINSTR) != 0 && *name != '$';
        if (names_function(symbol) || is_label) {
            const bool is_sized = symbol.st_size != 0;
            found.try_emplace({offset, name},
                              CodeSymbol{name, offset, size, GELF_ST_BIND(symbol.st_info) == STB_GLOBAL}, is_sized);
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

std::vector<Symbols::Function> Symbols::functions_in(Elf* elf) {
    std::vector<Function> functions;
    visit_symbols(elf, [&](const GElf_Sym& symbol, const GElf_Shdr& /*home*/, std::uint64_t offset, std::uint64_t size,
                           const char* name) {
        if (names_function(symbol)) {
            functions.push_back({offset, size, name, GELF_ST_BIND(symbol.st_info) == STB_WEAK});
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
    return elf_nextscn(open_elf(file).get(), nullptr) != nullptr;
}

bool is_entry_point(const Mapping& mapping, Address address) {
    const std::shared_ptr<Elf> elf = mapping.file ? open_elf(*mapping.file) : nullptr;
    GElf_Ehdr header{};
    gelf_getehdr(elf.get(), &header);
    GElf_Phdr segment{};
    for (int index = 0; header.e_entry != 0 && gelf_getphdr(elf.get(), index, &segment) != nullptr; ++index) {
        if (const std::uint64_t into = header.e_entry - segment.p_vaddr;
            segment.p_type == PT_LOAD && into < segment.p_filesz &&
            segment.p_offset + into == mapping.file_offset + (address - mapping.start)) {
            return true;
        }
    }
    return false;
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
    std::vector<Function>& functions = image->second.functions;
    if (is_new && mapping.file) {
        image->second.elf = open_elf(*mapping.file);
        functions = functions_in(image->second.elf.get());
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
        return function->name;
    }
    return fmt::format("{}+{:#x}", std::filesystem::path(mapping->path).filename().string(), offset);
}

}  // namespace tracefab
