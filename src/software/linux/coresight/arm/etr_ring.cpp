#include "software/linux/coresight/arm/etr_ring.hpp"

#include <algorithm>

#include "tracefab/formats/page_tables.hpp"

namespace tracefab::os {
namespace {

/// Every page of a circular table ends with a link.
constexpr std::uint64_t ring_pages_per_table = SgEntry::per_page - 1;

/// Of the entry for the page at that offset in the ring.
Address ring_entry(const Buffer& table, std::uint64_t offset) {
    const std::uint64_t page = offset / table_page_size;
    return table.address_of((page + page / ring_pages_per_table) * SgEntry::size);
}

void fill_circular_table(TraceMemory& memory, const Buffer& table, const Buffer& ring) {
    for (std::uint64_t offset = 0; offset < ring.size; offset += table_page_size) {
        const Address entry = ring_entry(table, offset);
        memory.write_word(entry, SgEntry::size, SgEntry{SgEntry::Type::Normal, ring.address_of(offset)}.encode());
        const std::uint64_t next = (offset + table_page_size) % ring.size;
        if (next / table_page_size % ring_pages_per_table == 0) {
            memory.write_word(entry + SgEntry::size, SgEntry::size,
                              SgEntry{SgEntry::Type::Link, ring_entry(table, next)}.encode());
        }
    }
}

}  // namespace

std::optional<EtrBuffer> RingWindow::map(TraceMemory& memory, const Buffer& ring, EtrBuffer::Mode mode, Address reach) {
    if (ring.base + ring.size > reach) {
        return std::nullopt;
    }
    if (mode == EtrBuffer::Mode::Flat) {
        return EtrBuffer{.data = ring, .address = ring.base};
    }
    if (mode == EtrBuffer::Mode::Catu) {
        return map_through_catu(memory, ring, reach);
    }
    const std::optional<Buffer> table = memory.allocate_scattered(
        divide_up(ring.size / table_page_size, ring_pages_per_table) * table_page_size, reach);
    if (!table) {
        return std::nullopt;
    }
    fill_circular_table(memory, *table, ring);
    return EtrBuffer{mode, ring, *table, table->base};
}

bool RingWindow::move_to(TraceMemory& memory, const BufferPart& space) {
    const std::uint64_t ring_size = ring_.data.size;
    const std::uint64_t offset = has_table() || is_capped_ ? round_up(space.offset, table_page_size) : space.offset;
    std::uint64_t size = ring_size;
    if (is_capped_) {
        size = round_down(space.end() - std::min(space.end(), offset), table_page_size);
        size = has_table() ? size : std::min(size, ring_size - offset % ring_size);
    }
    if (size == 0) {
        return false;
    }
    memory.clear(space.part(0, offset - space.offset));
    mark_last_page(memory, false);
    part_ = {ring_.data, offset, size};
    mark_last_page(memory, true);
    return true;
}

void RingWindow::mark_last_page(TraceMemory& memory, bool is_last) const {
    if (has_table() && part_.size != 0) {
        const std::uint64_t offset = (part_.end() - table_page_size) % ring_.data.size;
        const SgEntry entry{is_last ? SgEntry::Type::Last : SgEntry::Type::Normal, ring_.data.address_of(offset)};
        memory.write_word(ring_entry(ring_.table, offset), SgEntry::size, entry.encode());
    }
}

Address RingWindow::base() const {
    if (has_table()) {
        return ring_entry(ring_.table, part_.offset % ring_.data.size);
    }
    return is_capped_ ? start() : ring_.address;
}

}  // namespace tracefab::os
