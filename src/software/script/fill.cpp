#include "software/script/fill.hpp"

#include <fmt/core.h>

#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "tracefab/formats/page_tables.hpp"

namespace tracefab::script {

Fill::Fill(const Json& step, const Scope& scope) : address_(*step.find("fill"), scope) {
    if (step.find("sg") != nullptr || step.find("catu") != nullptr) {
        const bool is_sg = step.find("sg") != nullptr;
        const std::string_view key = is_sg ? "sg" : "catu";
        layout_ = is_sg ? Layout::ScatterGather : Layout::Catu;
        bytes_ = is_sg ? SgEntry::size : CatuEntry::size;
        for (const Json& entry : ObjectReader(step, {"fill", key}).get(key).elements()) {
            add_entry(entry, scope);
        }
        return;
    }
    const ObjectReader keys(step, {"fill", "words", "count", "step", "width", "sg", "catu"});
    const Json& words = keys.get("words");
    bytes_ = width_of(step, scope, sizeof(std::uint32_t));
    Entry entry{.count = Expression::of_key(step, "count", scope, 1),
                .step = Expression::of_key(step, "step", scope, 0)};
    for (const Json& word : words.kind() == Json::Kind::Array ? words.elements() : std::vector{words}) {
        entry.values.emplace_back(word, scope);
    }
    if (entry.values.empty()) {
        throw words.error("give at least one word");
    }
    entries_.push_back(std::move(entry));
}

void Fill::add_entry(const Json& written, const Scope& scope) {
    Entry entry{.count = Expression::of_key(written, "count", scope, 1)};
    if (const Json* table = written.find("link")) {
        const ObjectReader keys(written, {"link"});
        entry.kind = Entry::Kind::Link;
        entry.values.emplace_back(*table, scope);
    } else if (const Json* word = written.find("raw")) {
        const ObjectReader keys(written, {"raw", "count"});
        entry.values.emplace_back(*word, scope);
    } else {
        const ObjectReader keys(written, {"pages", "count", "stride", "last", "link", "raw"});
        entry.kind = Entry::Kind::Pages;
        entry.values.emplace_back(keys.get("pages"), scope);
        entry.step = Expression::of_key(written, "stride", scope, table_page_size);
        if (const Json* last = keys.find("last")) {
            if (layout_ == Layout::Catu) {
                throw last->error("a CATU's table has no last entry; leave this out");
            }
            entry.ends_table = parse_switch(*scope.follow(*last).value);
        }
    }
    entries_.push_back(std::move(entry));
}

std::uint64_t Fill::encode_page(std::uint64_t page) const {
    if (page % table_page_size != 0) {
        throw StepError(fmt::format(R"(no page starts at {:#x}; use a multiple of 4 KiB, or a "raw" entry)", page));
    }
    if (layout_ == Layout::Catu) {
        return CatuEntry{true, Address{page}}.encode();
    }
    if (Address{page} >= SgEntry::reach) {
        throw StepError(
            fmt::format("an entry cannot address the page at {:#x}; stay below {:#x}", page, raw(SgEntry::reach)));
    }
    return SgEntry{SgEntry::Type::Normal, Address{page}}.encode();
}

Pattern Fill::pattern_of(const Entry& entry, Address address, Variables variables) const {
    Pattern pattern{.address = address,
                    .bytes = bytes_,
                    .count = entry.count.evaluate(variables),
                    .step = entry.step.evaluate(variables)};
    if (pattern.count == 0 || pattern.count > gibibyte) {
        throw StepError(fmt::format("the count is {}; use 1 to {}", pattern.count, gibibyte));
    }
    if (entry.kind == Entry::Kind::Raw) {
        pattern.words =
            list_of(entry.values, [&](const Expression& value) { return value.evaluate(variables, bytes_); });
        return pattern;
    }
    const std::uint64_t first = entry.values.front().evaluate(variables);
    pattern.words = {encode_page(first)};
    encode_page(first + (pattern.count - 1) * pattern.step);
    pattern.step = pattern.count > 1 ? encode_page(first + pattern.step) - encode_page(first) : 0;
    return pattern;
}

void Fill::add_link(Address from, Address to, Address table, std::vector<Pattern>& patterns) const {
    const std::uint64_t word = encode_page(raw(to));
    if (layout_ == Layout::Catu) {
        patterns.push_back({table + CatuEntry::next_slot * bytes_, bytes_, {word}});
    } else {
        patterns.push_back({from, bytes_, {SgEntry{SgEntry::Type::Link, to}.encode()}});
    }
}

std::vector<Pattern> Fill::patterns(Variables variables, const AddressMap& map) const {
    Address next{address_.evaluate(variables)};
    if (raw(next) % bytes_ != 0) {
        throw StepError(fmt::format("{:#x} is not a multiple of {}, the size of a word", raw(next), bytes_));
    }
    Address table{align_down(raw(next), table_page_size)};
    std::vector<Pattern> all;
    for (const Entry& entry : entries_) {
        if (entry.kind == Entry::Kind::Link) {
            const Address to{entry.values.front().evaluate(variables)};
            add_link(next, to, table, all);
            // A link that ends the list may lead anywhere, so nothing is written there.
            if (layout_ == Layout::Catu && &entry != &entries_.back()) {
                all.push_back({to + CatuEntry::previous_slot * bytes_, bytes_, {encode_page(raw(table))}});
            }
            next = table = to;
            continue;
        }
        const Pattern run = all.emplace_back(pattern_of(entry, next, variables));
        next = next + run.count * run.words.size() * bytes_;
        if (entry.ends_table) {
            const auto word = static_cast<std::uint32_t>(run.words.front() + (run.count - 1) * run.step);
            all.push_back({Address{raw(next) - bytes_},
                           bytes_,
                           {SgEntry{SgEntry::Type::Last, SgEntry::decode(word).page}.encode()}});
        }
    }
    for (const Pattern& pattern : all) {
        map.require_memory(pattern.address, pattern.count * pattern.words.size() * bytes_);
    }
    return all;
}

}  // namespace tracefab::script
