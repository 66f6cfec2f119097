#include "workload/signal_trampoline.hpp"

#include <algorithm>
#include <string>

#include "files/elf/writer.hpp"

namespace tracefab {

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
    // perf complains of a file that has no symbol.
    Mapping mapping = elf_image({.machine = isa.elf_machine,
                                 .flags = isa.elf_flags,
                                 .code = {code.begin(), code.end()},
                                 .symbols = {{std::string(isa.signal_trampoline.symbol), Address{}, code.size()}}},
                                "/[sigreturn]");
    mapping.start = start;
    mapping.size = code.size();
    return mapping;
}

}  // namespace tracefab
