#include "files/elf/build_id.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gelf.h>

#include "files/elf/elf.hpp"

namespace tracefab {

std::string build_id_of(ByteView file) {
    const std::shared_ptr<Elf> elf = open_elf(file);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        Elf_Data* notes = elf_getdata(section, nullptr);
        GElf_Nhdr note{};
        std::size_t name = 0;
        std::size_t id = 0;
        // It gives 0 for a section of another kind too.
        for (std::size_t next = 0; (next = gelf_getnote(notes, next, &note, &name, &id)) != 0;) {
            if (note.n_type == NT_GNU_BUILD_ID) {
                const ByteView bytes(static_cast<const std::uint8_t*>(notes->d_buf) + id, note.n_descsz);
                return fmt::format("{:02x}", fmt::join(bytes, ""));
            }
        }
    }
    return {};
}

}  // namespace tracefab
