#include "workload/import/csv_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "config/quantities.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab::imports {
namespace {

constexpr std::array<std::string_view, 3> column_names{"pc", "cycle", "cpu"};
constexpr std::string_view separators = ",;\t|";

bool is_space(char letter) {
    return letter == ' ' || letter == '\t';
}

std::string_view without_spaces(std::string_view text) {
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

bool starts_with_digit(std::string_view text) {
    return !text.empty() && text[0] >= '0' && text[0] <= '9';
}

/// As in 12.0 or 1e+05, which is how some tools save a whole number.
std::optional<std::uint64_t> count_as_fraction(std::string_view text) {
    const std::size_t exponent = text.find_first_of("eE");
    const std::optional<double> number = real_number<double>(text);
    if (!number || *number < 0 || *number != std::floor(*number) || *number >= 0x1p53 ||
        (exponent == std::string_view::npos && !text.ends_with(".0"))) {
        return std::nullopt;
    }
    const auto count = static_cast<std::uint64_t>(*number);
    // From twelve digits on, a spreadsheet saves only the first six.
    constexpr std::size_t fewest_rounded = 12;
    const std::size_t digits = std::to_string(count).size();
    return digits < fewest_rounded || digits < std::min(exponent, text.size()) ? std::optional(count) : std::nullopt;
}

/// A spreadsheet writes an empty row as its separators.
bool is_empty_row(std::string_view line) {
    return line.find_first_not_of(",;\t| \"\x1A") == std::string_view::npos;
}

/// Some tools mark their header as a comment.
bool names_pc(std::string_view line) {
    const std::string text = lower_case(std::string(line.substr(line.starts_with('#') ? 1 : 0)));
    for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find_first_of(separators, start), text.size());
        const std::string_view name = without_spaces(std::string_view(text).substr(start, end - start));
        if (name == "pc" || name == "\"pc\"") {
            return true;
        }
    }
    return false;
}

}  // namespace

bool CsvLog::has_header(std::string_view start) {
    for (std::size_t from = 0, end = 0; from < start.size(); from = end + 1) {
        end = std::min(start.find_first_of("\r\n", from), start.size());
        const std::string_view line = start.substr(from, end - from);
        // Titles may come first. A line of Tarmac may name the pc too, but starts with its time.
        if (starts_with_digit(without_spaces(line))) {
            break;
        }
        if (names_pc(line)) {
            return true;
        }
    }
    return false;
}

CsvLog::CsvLog(LineReader& lines, std::uint64_t cycle_length) : lines_(lines), cycle_length_(cycle_length) {
    std::string_view line = lines.next().value_or("pc");
    while (!names_pc(line)) {
        line = lines.next().value_or("pc");
    }
    read_header(line.substr(line.starts_with('#') ? 1 : 0));
}

void CsvLog::read_header(std::string_view line) {
    constexpr std::array<std::string_view, 9> near_misses{"cycles", "clk",    "time", "tick",  "core",
                                                          "hart",   "hartid", "cpus", "cpu_id"};
    const auto uses = [line](char separator) { return std::ranges::count(line, separator); };
    separator_ = *std::ranges::max_element(separators, {}, uses);
    std::string_view field;
    for (bool has_more = true; has_more;) {
        has_more = take_field(line, field);
        const std::string name = lower_case(std::string(field));
        const auto column = static_cast<Column>(std::ranges::find(column_names, name) - column_names.begin());
        if (column != Column::Other && std::ranges::count(columns_, column) != 0) {
            throw lines_.error(fmt::format("two columns are called {}", name));
        }
        if (std::ranges::count(near_misses, name) != 0) {
            warnings_.push_back(fmt::format("the column {} is ignored; only pc, cycle and cpu are read", name));
        }
        columns_.push_back(column);
        needed_ = column != Column::Other ? columns_.size() : needed_;
    }
    const auto first_other = static_cast<std::size_t>(std::ranges::find(columns_, Column::Other) - columns_.begin());
    may_overrun_ = first_other == needed_ && needed_ < columns_.size();
    if (std::ranges::count(columns_, Column::Pc) == 0) {
        throw lines_.error("the header has more than one kind of separator; put commas between its names");
    }
}

std::optional<std::string_view> CsvLog::next_line() {
    std::optional<std::string_view> line = lines_.next();
    while (line && !starts_with_digit(*line) && (line->starts_with('#') || is_empty_row(*line))) {
        line = lines_.next();
    }
    return line;
}

bool CsvLog::take_field(std::string_view& line, std::string_view& field) {
    while (line.starts_with(' ')) {
        line.remove_prefix(1);
    }
    const bool is_quoted = line.starts_with('"');
    if (is_quoted) [[unlikely]] {
        take_quoted(line, field);
    }
    std::size_t end = 0;
    while (end < line.size() && line[end] != separator_) {
        ++end;
    }
    const std::string_view rest = without_spaces(line.substr(0, end));
    field = is_quoted && rest.empty() ? field : is_quoted ? "\"" : rest;
    const bool has_more = end < line.size();
    line.remove_prefix(end + (has_more ? 1 : 0));
    return has_more;
}

void CsvLog::take_quoted(std::string_view& line, std::string_view& field) {
    constexpr std::uint64_t most_lines = 1000;
    const std::uint64_t first = lines_.number();
    line.remove_prefix(1);
    for (std::size_t from = 0;;) {
        const std::size_t quote = line.find('"', from);
        if (quote == std::string_view::npos) {
            const std::optional<std::string_view> more = lines_.next();
            if (!more || lines_.number() - first > most_lines) {
                throw lines_.error_in(first, "a quotation mark is never closed");
            }
            line = *more;
            from = 0;
        } else if (line.substr(quote).starts_with("\"\"")) {
            from = quote + 2;
        } else {
            field = lines_.number() == first ? without_spaces(line.substr(0, quote)) : "...";
            line.remove_prefix(quote + 1);
            return;
        }
    }
}

bool CsvLog::read(LogRow& row) {
    std::optional<std::string_view> line = next_line();
    if (!line) {
        return false;
    }
    row.line = lines_.number();
    std::string_view field;
    std::size_t index = 0;
    for (bool has_more = true; has_more; ++index) {
        has_more = take_field(*line, field);
        if (index < needed_) {
            store(columns_[index], field, row);
        } else if (index >= columns_.size() && !field.empty() && !may_overrun_) {
            throw lines_.error(fmt::format("the row has more fields than the header's {}", columns_.size()));
        }
    }
    if (index < needed_) {
        throw lines_.error(
            fmt::format("the row has {}, but the header has {}", counted(index, "field"), columns_.size()));
    }
    return true;
}

void CsvLog::store(Column column, std::string_view field, LogRow& row) const {
    if (column == Column::Pc) {
        const std::optional<std::uint64_t> address = whole_number<std::uint64_t>(field, 16);
        if (!address) {
            throw not_a_number(field, column);
        }
        row.address = Address{*address};
    } else if (column == Column::Cycle) {
        const std::uint64_t time = count_in(field, column);
        row.cycle = cycle_length_ == 1 ? time : time / cycle_length_;
    } else if (column == Column::Cpu) {
        row.cpu = CpuId{static_cast<std::uint32_t>(std::min<std::uint64_t>(count_in(field, column), UINT32_MAX))};
    }
}

std::uint64_t CsvLog::count_in(std::string_view field, Column column) const {
    if (const std::optional<std::uint64_t> count = whole_number<std::uint64_t>(field)) [[likely]] {
        return *count;
    }
    const std::optional<std::uint64_t> count = count_as_fraction(field);
    if (!count) {
        throw not_a_number(field, column);
    }
    return *count;
}

InputError CsvLog::not_a_number(std::string_view field, Column column) const {
    constexpr std::size_t longest_shown = 40;
    return lines_.error(fmt::format("{} must be a {} number of at most 64 bits, not {}", column_names.at(raw(column)),
                                    column == Column::Pc ? "hexadecimal" : "whole",
                                    in_quotes(std::string(field.substr(0, longest_shown)))));
}

}  // namespace tracefab::imports
