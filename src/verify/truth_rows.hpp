// What became of each instruction that a CPU retired.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "machine/records/retirement_log.hpp"
#include "verify/audit.hpp"

namespace tracefab::verify {

/// Instructions of one block that have one fate.
struct TruthRow {
    TaskId task{};
    Address start{};
    Address end{};
    std::uint32_t instructions = 0;
    Time time;  ///< When the block retired.
    std::string_view fate;
};

/// Lays the audit's spans over one CPU's log. Both must outlive it.
class TruthRows {
public:
    TruthRows(const RetirementLog& log, std::span<const FateSpan> spans) : log_(log), spans_(spans) {}

    /// In the order in which they ran.
    std::optional<TruthRow> next();

private:
    struct Part {
        std::uint64_t count = 0;
        std::string_view fate;
        bool is_hidden = false;
    };

    /// As much of the rest of the block as is sure to have one fate.
    Part next_part();
    /// The same for so many instructions that the tracer neither hid nor excluded.
    Part next_counted_part(std::uint64_t most);
    /// The fate of the next instruction, given that the tracer had no part in it.
    std::string_view untraced_fate();
    void pass(const Part& part);

    const RetirementLog& log_;
    std::span<const FateSpan> spans_;  ///< Less those that have been passed.
    std::size_t next_block_ = 0;
    std::size_t next_untraced_ = 0;
    std::size_t next_dropped_ = 0;
    RetiredBlock block_;
    std::uint32_t done_ = 0;  ///< Of that block's instructions.

    // The instructions so far.
    std::uint64_t retired_ = 0;
    std::uint64_t hidden_ = 0;
    std::uint64_t position_ = 0;
};

}  // namespace tracefab::verify
