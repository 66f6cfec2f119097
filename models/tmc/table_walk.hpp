#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "tracefab/formats/page_tables.hpp"

namespace tracefab {

/// An ETR's place in its scatter-gather table: the page that it fills, and the next one. It knows no bus.
class TableWalk {
public:
    explicit TableWalk(Address first_entry) : first_entry_(first_entry), entry_(first_entry) {}

    /// The entry to read now, if any.
    std::optional<Address> wanted() const {
        return fetching_ && !requested_ && !loops_ && !halted_ ? std::optional(entry_) : std::nullopt;
    }
    void note_request() { requested_ = true; }
    /// Takes the word that was read, or none after a bus error. Returns what is wrong with it, if anything.
    std::optional<std::string> take(std::optional<std::uint32_t> word);

    /// Counts bytes written to the present page. The first of them starts the fetch of the next.
    void fill(std::uint64_t bytes) {
        room_ -= bytes;
        fetching_ = !next_;
    }
    /// If the page is full and the next is known, moves on to it and returns it.
    std::optional<Address> turn_page();
    /// Whether the present page has had another entry before, in the first lap.
    bool repeats_page() const { return repeats_page_; }
    /// While halted, it asks for nothing more.
    void halt(bool halted) { halted_ = halted; }

    std::uint64_t room() const { return room_; }
    bool is_busy() const { return requested_ || (fetching_ && !halted_); }
    /// The links have led back to one of themselves. Hardware would read them for ever; the model rests instead.
    bool loops() const { return loops_ && !halted_; }
    Address entry() const { return entry_; }
    /// Whether take() would get a page from this word, with no fault and no further read.
    bool names_page(std::uint32_t word) const;
    /// Once its entry has arrived.
    std::optional<Address> next_page() const { return next_ ? std::optional(next_->page) : std::nullopt; }
    Address first_entry() const { return first_entry_; }

    /// The first entry's address stands in until that entry has arrived.
    Address first_page() const { return first_page_.value_or(first_entry_); }
    /// The pages so far; the whole buffer once is_whole().
    std::uint64_t bytes_mapped() const { return bytes_mapped_; }
    bool is_whole() const { return is_whole_; }
    /// Moves a pointer on by at most the rest of its page.
    Address after(Address pointer, std::uint64_t bytes) const;
    /// The bytes from one pointer on to another; none if the pages so far do not lead there.
    std::uint64_t distance(Address from, Address to) const;

private:
    Address first_entry_;
    Address entry_;
    bool fetching_ = true;
    bool requested_ = false;
    bool halted_ = false;
    bool loops_ = false;
    std::set<Address> links_followed_;  ///< Since the last data page.

    std::optional<SgEntry> next_;
    std::optional<Address> first_page_;
    Address page_{};
    std::uint64_t room_ = 0;
    std::uint64_t bytes_mapped_ = 0;
    bool is_whole_ = false;
    bool repeats_page_ = false;
    std::unordered_map<Address, Address> successors_;  ///< Saves the read pointer a walk of its own.
};

}  // namespace tracefab
