#include "files/elf/writer.hpp"

#include <elf.h>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>

#include "files/elf/elf.hpp"

namespace tracefab {
namespace {

constexpr Elf64_Half code_section = 1;
constexpr Elf64_Half symbol_section = 2;
constexpr Elf64_Half name_section = 3;
constexpr std::uint64_t code_offset = ElfFile::page_size;

/// The start of the file. The code, the symbols and the names follow.
struct Headers {
    Elf64_Ehdr file;
    Elf64_Phdr segment;
    std::array<Elf64_Shdr, name_section + 1> sections;
};

Elf64_Word add_name(std::string& names, const std::string& name) {
    const auto offset = static_cast<Elf64_Word>(names.size());
    names += name;
    names += '\0';
    return offset;
}

std::vector<Elf64_Sym> symbol_table(const ElfProgram& program, std::string& names) {
    std::vector<Elf64_Sym> table(1);
    for (const ElfSymbol& symbol : program.symbols) {
        const int type = symbol.size == 0 ? STT_NOTYPE : STT_FUNC;
        table.push_back({.st_name = add_name(names, symbol.name),
                         .st_info = static_cast<unsigned char>(ELF64_ST_INFO(STB_GLOBAL, type)),
                         .st_shndx = code_section,
                         .st_value = raw(symbol.address),
                         .st_size = symbol.size});
    }
    return table;
}

Headers headers_of(const ElfProgram& program, std::uint64_t symbol_bytes, std::string& names) {
    const std::uint64_t symbol_offset = round_up(code_offset + program.code.size(), alignof(Elf64_Sym));
    Headers headers{};
    headers.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_type = ET_EXEC,
                    .e_machine = program.machine,
                    .e_version = EV_CURRENT,
                    .e_entry = raw(program.entry),
                    .e_phoff = offsetof(Headers, segment),
                    .e_shoff = offsetof(Headers, sections),
                    .e_flags = program.flags,
                    .e_ehsize = sizeof(Elf64_Ehdr),
                    .e_phentsize = sizeof(Elf64_Phdr),
                    .e_phnum = 1,
                    .e_shentsize = sizeof(Elf64_Shdr),
                    .e_shnum = name_section + 1,
                    .e_shstrndx = name_section};
    headers.segment = {.p_type = PT_LOAD,
                       .p_flags = PF_R | PF_X,
                       .p_offset = code_offset,
                       .p_vaddr = raw(program.start),
                       .p_paddr = raw(program.start),
                       .p_filesz = program.code.size(),
                       .p_memsz = program.code.size(),
                       .p_align = ElfFile::page_size};
    headers.sections[code_section] = {.sh_name = add_name(names, ".text"),
                                      .sh_type = SHT_PROGBITS,
                                      .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                      .sh_addr = raw(program.start),
                                      .sh_offset = code_offset,
                                      .sh_size = program.code.size(),
                                      .sh_addralign = ElfFile::page_size};
    headers.sections[symbol_section] = {.sh_name = add_name(names, ".symtab"),
                                        .sh_type = SHT_SYMTAB,
                                        .sh_offset = symbol_offset,
                                        .sh_size = symbol_bytes,
                                        .sh_link = name_section,
                                        .sh_info = 1,  // The first symbol that is not local.
                                        .sh_addralign = alignof(Elf64_Sym),
                                        .sh_entsize = sizeof(Elf64_Sym)};
    const Elf64_Word last_name = add_name(names, ".strtab");
    headers.sections[name_section] = {.sh_name = last_name,
                                      .sh_type = SHT_STRTAB,
                                      .sh_offset = symbol_offset + symbol_bytes,
                                      .sh_size = names.size(),
                                      .sh_addralign = 1};
    return headers;
}

}  // namespace

Mapping elf_image(const ElfProgram& program, const std::string& path) {
    static_assert(std::endian::native == std::endian::little);
    std::string names(1, '\0');
    const std::vector<Elf64_Sym> symbols = symbol_table(program, names);
    const Headers headers = headers_of(program, std::span(symbols).size_bytes(), names);

    const auto file = std::make_shared<Bytes>(headers.sections.back().sh_offset + names.size());
    const auto fill = [&](Elf64_Half section, const void* content) {
        std::memcpy(file->data() + headers.sections[section].sh_offset, content, headers.sections[section].sh_size);
    };
    std::memcpy(file->data(), &headers, sizeof(headers));
    fill(code_section, program.code.data());
    fill(symbol_section, symbols.data());
    fill(name_section, names.data());
    return {.start = program.start,
            .size = round_up(program.code.size(), ElfFile::page_size),
            .file_offset = code_offset,
            .path = path,
            .file = file};
}

}  // namespace tracefab
