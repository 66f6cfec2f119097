#include "tracefab/tmc/table_walk.hpp"

#include <utility>

#include "tracefab/base/parameters.hpp"

namespace tracefab {

std::optional<std::string> TableWalk::take(std::optional<std::uint32_t> word) {
    requested_ = false;
    const auto fault = [this](std::string_view text) {
        return "the entry at " + hex_text(raw(entry_)) + " " + std::string(text);
    };
    if (!word) {
        return fault("could not be read");
    }
    const SgEntry entry = SgEntry::decode(*word);
    if (entry.type == SgEntry::Type::Reserved) {
        return fault("is " + hex_text(*word) + ", which has the reserved type");
    }
    if (entry.type == SgEntry::Type::Link) {
        loops_ = !links_followed_.insert(entry_).second;
        entry_ = loops_ ? entry_ : entry.page;
        return std::nullopt;
    }
    if (!names_page(*word)) {
        return fault("ends its page, but is neither a link nor the last");
    }
    entry_ = entry.type == SgEntry::Type::Last ? first_entry_ : entry_ + SgEntry::size;
    next_ = entry;
    fetching_ = false;
    links_followed_.clear();
    return std::nullopt;
}

bool TableWalk::names_page(std::uint32_t word) const {
    const SgEntry::Type type = SgEntry::decode(word).type;
    return type == SgEntry::Type::Last ||
           (type == SgEntry::Type::Normal && raw(entry_ + SgEntry::size) % table_page_size != 0);
}

std::optional<Address> TableWalk::turn_page() {
    if (room_ != 0 || !next_ || halted_) {
        return std::nullopt;
    }
    const SgEntry entry = *std::exchange(next_, std::nullopt);
    if (first_page_) {
        successors_[page_] = entry.page;
    } else {
        first_page_ = entry.page;
    }
    repeats_page_ = !is_whole_ && successors_.contains(entry.page);
    if (!is_whole_) {
        bytes_mapped_ += table_page_size;
        is_whole_ = entry.type == SgEntry::Type::Last;
    }
    room_ = table_page_size;
    return page_ = entry.page;
}

Address TableWalk::after(Address pointer, std::uint64_t bytes) const {
    if (raw(pointer + bytes) % table_page_size != 0) {
        return pointer + bytes;
    }
    const auto next = successors_.find(Address{align_down(raw(pointer), table_page_size)});
    return next != successors_.end() ? next->second : pointer + bytes;
}

std::uint64_t TableWalk::distance(Address from, Address to) const {
    std::uint64_t bytes = 0;
    for (std::size_t turns = 0; turns <= successors_.size(); ++turns) {
        const std::uint64_t rest = table_page_size - raw(from) % table_page_size;
        if (to - from < rest) {
            return bytes + (to - from);
        }
        bytes += rest;
        from = after(from, rest);
    }
    return 0;
}

}  // namespace tracefab
