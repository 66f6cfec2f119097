#include "software/linux/kernel_map.hpp"

#include <bit>

namespace tracefab::os {

using vmsa::Descriptor;

std::optional<vmsa::Regime> KernelMap::regime() {
    if (const std::optional<Buffer> root = regime_ ? std::nullopt : memory_.allocate(page_size_)) {
        regime_ = {.root = root->base, .page_bits = static_cast<unsigned>(std::countr_zero(page_size_))};
    }
    return regime_;
}

std::optional<Address> KernelMap::entry_for(Address address) {
    if (!regime()) {
        return std::nullopt;
    }
    Address table = regime_->root;
    for (unsigned level = regime_->first_level(); level != vmsa::last_level; ++level) {
        const Address entry = regime_->entry_for(address, table, level);
        Descriptor next = Descriptor::decode(memory_.read_word(entry, Descriptor::size), level, *regime_);
        if (next.kind == Descriptor::Kind::Invalid) {
            const std::optional<Buffer> page = memory_.allocate(page_size_);
            if (!page) {
                return std::nullopt;
            }
            next = {Descriptor::Kind::Table, page->base};
            memory_.write_word(entry, Descriptor::size, next.encode());
        }
        table = next.output;
    }
    return regime_->entry_for(address, table, vmsa::last_level);
}

std::optional<Address> KernelMap::map(const Buffer& buffer) {
    const Address start = std::exchange(next_free_, next_free_ + buffer.size + page_size_);
    for (std::uint64_t offset = 0; offset < buffer.size; offset += page_size_) {
        const std::optional<Address> entry = entry_for(start + offset);
        if (!entry) {
            return std::nullopt;
        }
        memory_.write_word(*entry, Descriptor::size,
                           Descriptor{Descriptor::Kind::Leaf, buffer.address_of(offset)}.encode());
    }
    return start;
}

void KernelMap::unmap(Address start, std::uint64_t size) {
    for (std::uint64_t offset = 0; offset < size; offset += page_size_) {
        memory_.write_word(entry_for(start + offset).value(), Descriptor::size, Descriptor{}.encode());
    }
}

}  // namespace tracefab::os
