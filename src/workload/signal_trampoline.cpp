#include "workload/signal_trampoline.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace tracefab {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view trampoline_sections = "\0.text\0.symtab\0.strtab\0"sv;
constexpr Elf64_Half text_section = 1;
constexpr Elf64_Half names_section = 3;

/// The file up to its code, which the names follow. Addresses equal offsets.
struct TrampolineTables {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    std::array<Elf64_Shdr, 4> sections;
    std::array<Elf64_Sym, 2> symbols;
};

constexpr std::uint64_t trampoline_offset = sizeof(TrampolineTables);

Elf64_Word name_offset(std::string_view name) {
    return static_cast<Elf64_Word>(trampoline_sections.find(name));
}

/// perf complains of a file that has no symbol.
std::string trampoline_names(const Isa& isa) {
    return std::string(trampoline_sections).append(isa.signal_trampoline.symbol) + '\0';
}

TrampolineTables trampoline_tables(const Isa& isa, std::uint64_t code_size) {
    TrampolineTables tables{};
    tables.header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                     .e_type = ET_DYN,
                     .e_machine = isa.elf_machine,
                     .e_version = EV_CURRENT,
                     .e_phoff = offsetof(TrampolineTables, segment),
                     .e_shoff = offsetof(TrampolineTables, sections),
                     .e_flags = isa.elf_flags,
                     .e_ehsize = sizeof(Elf64_Ehdr),
                     .e_phentsize = sizeof(Elf64_Phdr),
                     .e_phnum = 1,
                     .e_shentsize = sizeof(Elf64_Shdr),
                     .e_shnum = names_section + 1,
                     .e_shstrndx = names_section};
    tables.segment = {.p_type = PT_LOAD,
                      .p_flags = PF_R | PF_X,
                      .p_filesz = trampoline_offset + code_size,
                      .p_memsz = trampoline_offset + code_size};
    tables.sections = {{{},
                        {.sh_name = name_offset(".text"),
                         .sh_type = SHT_PROGBITS,
                         .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                         .sh_addr = trampoline_offset,
                         .sh_offset = trampoline_offset,
                         .sh_size = code_size},
                        {.sh_name = name_offset(".symtab"),
                         .sh_type = SHT_SYMTAB,
                         .sh_offset = offsetof(TrampolineTables, symbols),
                         .sh_size = sizeof(tables.symbols),
                         .sh_link = names_section,
                         .sh_info = 1,
                         .sh_entsize = sizeof(Elf64_Sym)},
                        {.sh_name = name_offset(".strtab"),
                         .sh_type = SHT_STRTAB,
                         .sh_offset = trampoline_offset + code_size,
                         .sh_size = trampoline_names(isa).size()}}};
    tables.symbols.back() = {.st_name = trampoline_sections.size(),
                             .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                             .st_shndx = text_section,
                             .st_value = trampoline_offset,
                             .st_size = code_size};
    return tables;
}

}  // namespace

bool is_signal_trampoline(const Isa& isa, ByteView code) {
    Bytes trampoline;
    for (const std::uint32_t opcode : isa.signal_trampoline.opcodes) {
        put_le(trampoline, opcode);
    }
    return std::equal(code.begin(), code.end(), trampoline.begin(), trampoline.end());
}

std::optional<Address> find_signal_trampoline(const Isa& isa, const AddressSpace& space) {
    for (const Mapping& mapping : space.mappings()) {
        if (is_signal_trampoline(isa, space.bytes_at(mapping.start))) {
            return mapping.start;
        }
    }
    return std::nullopt;
}

Mapping signal_trampoline_mapping(const Isa& isa, Address start, ByteView code) {
    static_assert(std::endian::native == std::endian::little);
    const TrampolineTables tables = trampoline_tables(isa, code.size());
    const std::string names = trampoline_names(isa);
    const auto file = std::make_shared<Bytes>(sizeof(tables) + code.size() + names.size());
    auto next = std::copy_n(reinterpret_cast<const std::uint8_t*>(&tables), sizeof(tables), file->begin());
    next = std::copy(code.begin(), code.end(), next);
    std::copy(names.begin(), names.end(), next);
    return {
        .start = start, .size = code.size(), .file_offset = trampoline_offset, .path = "/[sigreturn]", .file = file};
}

}  // namespace tracefab
