#include "software/script/buffer_finder.hpp"

#include <fmt/core.h>

#include <set>

#include "software/linux/coresight/arm/catu_driver.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/tmc/catu_registers.hpp"
#include "tracefab/tmc/catu_walk.hpp"
#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::script {

std::uint32_t BufferFinder::read(const ComponentDescription& component, const Register& which) const {
    return static_cast<std::uint32_t>(cpu_.read(*component.base + which.offset, which.bytes));
}

Address BufferFinder::read_pair(const ComponentDescription& component, const Register& low,
                                const Register& high) const {
    const std::uint64_t low_word = read(component, low);
    return Address{std::uint64_t{read(component, high)} << 32U | low_word};
}

Buffer BufferFinder::walk_scatter_gather(Address first_entry) const {
    PageList list{table_page_size};
    std::set<Address> links;
    for (Address address = first_entry;;) {
        const SgEntry entry = SgEntry::decode(static_cast<std::uint32_t>(read_word_(address, SgEntry::size)));
        const bool is_link = entry.type == SgEntry::Type::Link;
        if (entry.type == SgEntry::Type::Reserved || (is_link && !links.insert(address).second)) {
            throw StepError(fmt::format("the table cannot be followed: the entry at {:#x} {}", raw(address),
                                        is_link ? "is a link in a loop" : "has the reserved type"));
        }
        address = is_link ? entry.page : address + SgEntry::size;
        if (!is_link) {
            list.pages.push_back(entry.page);
        }
        if (entry.type == SgEntry::Type::Last) {
            return Buffer::of_pages(std::move(list));
        }
    }
}

Buffer BufferFinder::walk_catu(const ComponentDescription& catu, Address base, std::uint64_t size) const {
    CatuWalk walk(read_pair(catu, catu::sladdrlo, catu::sladdrhi));
    const Address input = read_pair(catu, catu::inaddrlo, catu::inaddrhi);
    if (base < input || (base - input) % table_page_size != 0) {
        throw StepError(fmt::format("the buffer at {:#x} starts on no page that {} maps", raw(base), catu.name));
    }
    PageList list{table_page_size};
    while (list.pages.size() * table_page_size < size) {
        const std::uint64_t page = (base - input) / table_page_size + list.pages.size();
        const Address address = walk.step_towards(page);
        if (const std::optional<CatuEntry> entry = walk.take(page, read_word_(address, CatuEntry::size))) {
            if (!entry->valid) {
                throw StepError(
                    fmt::format("the table cannot be followed: the entry at {:#x} is not valid", raw(address)));
            }
            list.pages.push_back(entry->page);
        }
    }
    Buffer buffer = Buffer::of_pages(std::move(list));
    buffer.size = size;
    return buffer;
}

os::Harvest BufferFinder::find(const ComponentDescription& etr) const {
    const SinkReading reading{read(etr, tmc::sts), read_pair(etr, tmc::rrp, tmc::rrphi),
                              read_pair(etr, tmc::rwp, tmc::rwphi)};
    const Address base = read_pair(etr, tmc::dbalo, tmc::dbahi);
    const std::uint64_t size = round_down(std::uint64_t{read(etr, tmc::rsz)} * tmc::word_size, frame_size);
    const bool scatters = tmc::axi_scatter_gather.is_set(read(etr, tmc::axictl));
    const bool is_circular = tmc::mode_bits.get(read(etr, tmc::mode)) == raw(tmc::Mode::Circular);
    if (!scatters && (size == 0 || raw(base) % frame_size != 0)) {
        throw StepError(fmt::format("{} has no buffer of whole frames: its base is {:#x} and its size {}", etr.name,
                                    raw(base), size));
    }
    // The pointers are addresses in this; a CATU maps it onto other pages.
    const Buffer as_written = scatters ? walk_scatter_gather(base) : Buffer{base, size};
    const ComponentDescription* catu = os::catu_of(map_.description(), etr);
    const bool translates = catu != nullptr && catu::translate.is_set(read(*catu, catu::mode));
    if (translates && scatters) {
        throw StepError("a dump cannot follow a scatter-gather table and a CATU's at once");
    }
    const Buffer buffer = translates ? walk_catu(*catu, base, size) : as_written;
    for (std::uint64_t offset = 0; offset < buffer.size; offset += buffer.contiguous_from(offset)) {
        map_.require_memory(buffer.address_of(offset), buffer.contiguous_from(offset));
    }
    const auto offset_of = [&](std::string_view name, Address pointer) {
        const std::optional<std::uint64_t> offset = as_written.offset_of(pointer);
        if (!offset) {
            throw StepError(fmt::format("{} of {} is {:#x}, which is not in its buffer", name, etr.name, raw(pointer)));
        }
        return round_down(*offset, frame_size);
    };
    const std::uint64_t oldest = offset_of("RRP", reading.read_pointer);
    const std::uint64_t between = (offset_of("RWP", reading.write_pointer) + buffer.size - oldest) % buffer.size;
    const bool is_full = tmc::full.is_set(reading.status);
    return {{buffer, oldest, is_full && between == 0 ? buffer.size : between}, is_full && is_circular, reading};
}

}  // namespace tracefab::script
