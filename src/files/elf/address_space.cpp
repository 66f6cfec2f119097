#include "files/elf/address_space.hpp"

#include <algorithm>
#include <iterator>

#include "host/lists.hpp"

namespace tracefab {

AddressSpace::AddressSpace(std::span<const Mapping> mappings) {
    for (const Mapping& mapping : mappings) {
        map(mapping);
    }
}

void AddressSpace::map(const Mapping& mapping) {
    const std::uint64_t size = std::min(mapping.size, ~raw(mapping.start));
    const Address end = mapping.start + size;
    split_at(mapping.start);
    split_at(end);
    by_start_.erase(by_start_.lower_bound(mapping.start), by_start_.lower_bound(end));
    if (size != 0 && mapping.file && mapping.file_offset < mapping.file->size()) {
        Mapping& kept = by_start_[mapping.start] = mapping;
        kept.size = std::min(size, mapping.file->size() - mapping.file_offset);
    }
}

bool AddressSpace::overlaps(const Mapping& mapping) const {
    const auto next = by_start_.lower_bound(mapping.start);
    return !bytes_at(mapping.start).empty() || (next != by_start_.end() && next->first - mapping.start < mapping.size);
}

void AddressSpace::split_at(Address address) {
    const auto after = by_start_.lower_bound(address);
    if (after == by_start_.begin()) {
        return;
    }
    Mapping& low = std::prev(after)->second;
    const std::uint64_t below = address - low.start;
    if (below < low.size) {
        by_start_[address] = {address, low.size - below, low.file_offset + below, low.path, low.file};
        low.size = below;
    }
}

const Mapping* AddressSpace::mapping_at(Address address) const {
    const auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) {
        return nullptr;
    }
    const Mapping& mapping = std::prev(after)->second;
    return address - mapping.start < mapping.size ? &mapping : nullptr;
}

ByteView AddressSpace::bytes_at(Address address) const {
    const Mapping* mapping = mapping_at(address);
    if (mapping == nullptr) {
        return {};
    }
    return ByteView(*mapping->file).subspan(mapping->file_offset, mapping->size).subspan(address - mapping->start);
}

std::vector<Mapping> AddressSpace::mappings() const {
    return list_of(by_start_, [](const auto& entry) { return entry.second; });
}

std::vector<Mapping> without_clashes(std::span<const Mapping> mappings, std::span<const Mapping> strays) {
    AddressSpace space(mappings);
    for (const Mapping& stray : strays) {
        space.map(stray);
    }
    for (auto one = mappings.begin(); one != mappings.end(); ++one) {
        for (auto other = mappings.begin(); other != one; ++other) {
            if (clash(*one, *other)) {
                const Address start = std::max(one->start, other->start);
                space.map({start, std::min(one->start + one->size, other->start + other->size) - start});
            }
        }
    }
    return space.mappings();
}

}  // namespace tracefab
