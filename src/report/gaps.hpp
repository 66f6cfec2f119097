// The answer to "what is missing?".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "report/gap_history.hpp"
#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Instructions of one task on one CPU that a session asked for, and that its files do not hold whole.
struct Gap {
    std::size_t session = 0;
    CpuId cpu{};
    TaskId task{};
    Time start;
    Time end;
    std::uint64_t instructions = 0;
    std::string first_function;
    std::string last_function;
    LossInfo cause;
};

struct Gaps {
    static constexpr std::size_t most_listed = 1000;

    std::vector<Gap> listed;  ///< The earliest.
    GapHistory history;       ///< All of them, in less detail.
    std::uint64_t count = 0;
    std::uint64_t instructions = 0;
    std::uint64_t untraced = 0;     ///< Those instructions that ran while the tracer was off.
    std::string_view why_untraced;  ///< In the longest such gap.
    bool include_unwanted = false;  ///< Instructions that a tracer would have hidden, had it been on.
};

Json gaps_json(const Gaps& gaps);
std::string gap_lines(const Gaps& gaps, bool name_sessions);

}  // namespace tracefab
