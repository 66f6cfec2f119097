#include "text/names.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <numeric>
#include <utility>

#include "text/utf8.hpp"

namespace tracefab {
namespace {

constexpr std::size_t longest_quotation = 80;
constexpr std::size_t most_listed = 24;

/// How many letters must be added, removed, replaced or swapped with their neighbour.
std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    std::vector<std::size_t> above = row;
    std::vector<std::size_t> two_above = row;
    for (std::size_t i = 1; i <= from.size(); ++i) {
        two_above.swap(above);
        above.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                row[j] = std::min(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return lower;
}

std::string replaced(std::string_view text, char letter, std::string_view by) {
    return boost::replace_all_copy(std::string(text), std::string(1, letter), by);
}

std::string_view trimmed(std::string_view text) {
    for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
        // Stored files have no-break spaces, from data sheets and web pages.
        for (const std::string_view blank : {" ", "\t", "\r", "\u00a0", "\u2009", "\u202f"}) {
            text.remove_prefix(text.starts_with(blank) ? blank.size() : 0);
            text.remove_suffix(text.ends_with(blank) ? blank.size() : 0);
        }
    }
    return text;
}

std::string json_string(std::string_view text) {
    constexpr std::string_view special = "\"\\\b\f\n\r\t";
    constexpr std::string_view escapes = "\"\\bfnrt";
    std::string quoted = "\"";
    for (const char byte : valid_utf8(text)) {
        if (const std::size_t index = special.find(byte); index != std::string_view::npos) {
            quoted += {'\\', escapes[index]};
        } else if (static_cast<unsigned char>(byte) < ' ') {
            quoted += fmt::format("\\u{:04x}", static_cast<unsigned char>(byte));
        } else {
            quoted += byte;
        }
    }
    return quoted + '"';
}

std::string in_quotes(std::string_view text) {
    return json_string(text.substr(0, longest_quotation)) + (text.size() > longest_quotation ? "..." : "");
}

std::optional<std::string_view> nearest_name(std::string_view name, std::span<const std::string_view> known) {
    const std::string wanted = lower_case(name.substr(0, longest_quotation));
    std::optional<std::string_view> nearest;
    std::size_t least = 0;
    for (const std::string_view candidate : known) {
        const std::string lower = lower_case(candidate.substr(0, longest_quotation));
        const std::size_t distance = edit_distance(wanted, lower);
        const bool abbreviates = wanted.size() >= 3 && lower.find(wanted) != std::string::npos;
        const bool close = abbreviates || distance <= std::max<std::size_t>(1, wanted.size() / 3);
        if (close && (!nearest || distance < least)) {
            nearest = candidate;
            least = distance;
        }
    }
    return nearest;
}

std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string_view> known) {
    const std::string cause = fmt::format("unknown {} {}; ", what, in_quotes(name));
    if (const auto nearest = nearest_name(name, known)) {
        return cause + "did you mean " + in_quotes(*nearest) + "?";
    }
    if (known.empty()) {
        return cause + "there are none";
    }
    return fmt::format("{}use one of: {}{}", cause, fmt::join(known.first(std::min(known.size(), most_listed)), ", "),
                       known.size() > most_listed ? ", ..." : "");
}

}  // namespace tracefab
