#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/line_reader.hpp"
#include "workload/import/log_row.hpp"

namespace tracefab::imports {

/// Reads the instructions of a Tarmac log, in the style with IT and IS lines or that with ES lines, and passes over all
/// its other lines. Every fault is an InputError with its line.
class TarmacLog {
public:
    /// Without a `cycle_length`, it infers one from the first instructions.
    TarmacLog(LineReader& lines, std::optional<std::uint64_t> cycle_length);

    /// False at the end.
    bool read(LogRow& row);
    /// What it has inferred, if that is more than that the times are cycles.
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    class Words;

    /// Its `cycle` is the time as the log has it, in thousandths.
    bool read_instruction(LogRow& row, std::uint64_t last_line);
    bool read_line(std::string_view line, LogRow& row);
    /// Returns the word after the time and its unit.
    std::string_view read_time(std::string_view word, Words& words);
    /// False for a line that lists no instruction after all.
    bool read_fields(std::string_view kind, Words& words, LogRow& row) const;
    CpuId cpu_named(std::string_view name);
    void infer_cycle_length();

    LineReader& lines_;
    std::uint64_t cycle_length_ = 0;  ///< In thousandths too.
    std::optional<std::uint64_t> time_;
    std::string unit_;
    std::map<std::string, CpuId, std::less<>> cpus_;
    std::deque<LogRow> ahead_;
    std::vector<std::string> warnings_;
};

}  // namespace tracefab::imports
