#include "workload/capture/stretch.hpp"

#include "files/elf/elf.hpp"

namespace tracefab {

std::optional<Stretch> Stretch::of(const Isa& isa, const ArchitectureLevel& level, Address start, std::uint32_t count,
                                   ByteView code) {
    Stretch stretch{.start = start};
    for (; stretch.count < most_instructions && code.size() >= Block::short_size; ++stretch.count) {
        const auto first_half = get_le<std::uint16_t>(code);
        const std::size_t size = isa.size_of(first_half);
        if (size > code.size()) {
            return std::nullopt;
        }
        const bool is_short = size == Block::short_size;
        const std::uint32_t opcode = is_short ? first_half : get_le<std::uint32_t>(code);
        Instruction instruction = isa.classify(opcode, stretch.end());
        // To an older core, a newer branch is an undefined instruction like any other.
        if (&isa.levels[instruction.level] > &level) {
            instruction = {.size = instruction.size};
        }
        // QEMU ends a translation at every branch, so only the last instruction can be one.
        if (size == code.size()) {
            stretch.last_opcode = opcode;
            stretch.last = instruction;
        } else {
            stretch.waits[stretch.count] = instruction.branch == BranchKind::Wait;
        }
        if (is_short) {
            stretch.short_masks[stretch.count / Block::mask_bits] |= 1ULL << stretch.count % Block::mask_bits;
            ++stretch.short_count;
        }
        code = code.subspan(size);
    }
    return code.empty() && stretch.count == count ? std::optional(stretch) : std::nullopt;
}

Address Stretch::address_of(std::uint32_t index) const {
    Address address = start;
    for (std::uint32_t before = 0; before < index; ++before) {
        address = address + (is_short(before) ? Block::short_size : Block::full_size);
    }
    return address;
}

bool Stretch::reaches_page_boundary() const {
    return raw(start) / ElfFile::page_size != (raw(end()) + Block::full_size - 1) / ElfFile::page_size;
}

}  // namespace tracefab
