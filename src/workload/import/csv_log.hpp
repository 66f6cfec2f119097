#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/line_reader.hpp"
#include "workload/import/log_row.hpp"

namespace tracefab::imports {

/// Reads a table with the column pc, and perhaps cycle and cpu. Every fault is an InputError with its line.
class CsvLog {
public:
    /// Whether one of the first lines has the word pc as a header would.
    static bool has_header(std::string_view start);

    CsvLog(LineReader& lines, std::uint64_t cycle_length);

    /// False at the end.
    bool read(LogRow& row);
    /// Columns that it ignores, though they seem to be meant for it.
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    enum class Column : std::uint8_t { Pc, Cycle, Cpu, Other };

    void read_header(std::string_view line);
    /// The next line that is neither blank nor a comment.
    std::optional<std::string_view> next_line();
    /// Takes a field off the line, and its separator. Returns whether there was one.
    bool take_field(std::string_view& line, std::string_view& field);
    void take_quoted(std::string_view& line, std::string_view& field);
    void store(Column column, std::string_view field, LogRow& row) const;
    std::uint64_t count_in(std::string_view field, Column column) const;
    InputError not_a_number(std::string_view field, Column column) const;

    LineReader& lines_;
    std::uint64_t cycle_length_;
    char separator_ = ',';
    std::vector<Column> columns_;
    std::size_t needed_ = 0;    ///< Columns, up to the last that it reads.
    bool may_overrun_ = false;  ///< Only free text follows those, so a separator in that moves none of them.
    std::vector<std::string> warnings_;
};

}  // namespace tracefab::imports
