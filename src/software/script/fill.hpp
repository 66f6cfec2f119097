// The step that fills memory with words, or with the entries of a table.
#pragma once

#include <cstdint>
#include <vector>

#include "software/script/address_map.hpp"

namespace tracefab::script {

/// Words that are written `count` times over, with `step` more added to each at every time.
struct Pattern {
    Address address{};
    unsigned bytes = 4;
    std::vector<std::uint64_t> words;
    std::uint64_t count = 1;
    std::uint64_t step = 0;
};

class Fill {
public:
    Fill(const Json& step, const Scope& scope);

    /// Throws StepError if one leaves memory, or if an entry cannot hold its address.
    std::vector<Pattern> patterns(Variables variables, const AddressMap& map) const;

private:
    enum class Layout : std::uint8_t { Words, ScatterGather, Catu };
    struct Entry {
        enum class Kind : std::uint8_t { Raw, Pages, Link };

        Kind kind = Kind::Raw;
        std::vector<Expression> values;
        Expression count{1};
        Expression step;
        bool ends_table = false;
    };

    void add_entry(const Json& written, const Scope& scope);
    Pattern pattern_of(const Entry& entry, Address address, Variables variables) const;
    std::uint64_t encode_page(std::uint64_t page) const;
    void add_link(Address from, Address to, Address table, std::vector<Pattern>& patterns) const;

    Expression address_;
    Layout layout_ = Layout::Words;
    unsigned bytes_ = 4;
    std::vector<Entry> entries_;
};

}  // namespace tracefab::script
