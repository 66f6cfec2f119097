#include "files/elf/symbol_address.hpp"

#include <gelf.h>

#include "files/elf/elf.hpp"

namespace tracefab {

std::optional<Address> address_of_symbol(ByteView file, std::string_view name) {
    const std::shared_ptr<Elf> elf = open_elf(file);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr table{};
        if (gelf_getshdr(section, &table) == nullptr || table.sh_type != SHT_SYMTAB) {
            continue;
        }
        Elf_Data* const entries = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int index = 0; gelf_getsym(entries, index, &symbol) != nullptr; ++index) {
            const char* const its_name = elf_strptr(elf.get(), table.sh_link, symbol.st_name);
            if (its_name != nullptr && its_name == name && symbol.st_shndx != SHN_UNDEF) {
                return Address{symbol.st_value};
            }
        }
    }
    return std::nullopt;
}

}  // namespace tracefab
