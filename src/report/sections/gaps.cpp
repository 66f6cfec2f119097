#include "report/sections/gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "host/lists.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

/// The earliest few, but so that many gaps with one cause hide no other cause.
std::vector<Gap> gaps_to_show(std::span<const Gap> gaps) {
    constexpr std::size_t most_shown = 4;
    std::set<std::string_view> causes;
    std::set<std::size_t> chosen;
    for (std::size_t index = 0; index < gaps.size() && chosen.size() < most_shown; ++index) {
        if (causes.insert(gaps[index].cause.name).second) {
            chosen.insert(index);
        }
    }
    for (std::size_t index = 0; index < gaps.size() && chosen.size() < most_shown; ++index) {
        chosen.insert(index);
    }
    return list_of(chosen, [gaps](std::size_t index) { return gaps[index]; });
}

}  // namespace

std::string place_of(const Gap& gap) {
    return fmt::format("{:#x} to {:#x}, after {} of that CPU; {}", raw(gap.first_address), raw(gap.last_address),
                       counted(gap.delivered_before, "delivered instruction"),
                       gap.next_sync ? fmt::format("the next sync is at byte {} of buffer {}",
                                                   grouped(gap.next_sync->byte), grouped(gap.next_sync->buffer + 1))
                                     : "no sync follows");
}

Json gaps_json(const Gaps& gaps) {
    return Json::array_of(gaps.listed, [](const Gap& gap) {
        return Json::object()
            .add("session", gap.session + 1)
            .add("cpu", raw(gap.cpu))
            .add("task", raw(gap.task))
            .add("time_ns", whole_nanoseconds(gap.start))
            .add("end_ns", whole_nanoseconds(gap.end))
            .add("instructions", gap.instructions)
            .add("first_function", gap.first_function)
            .add("last_function", gap.last_function)
            .add("cause", gap.cause.name)
            .add("first_address", hex_text(raw(gap.first_address)))
            .add("last_address", hex_text(raw(gap.last_address)))
            .add("delivered_before", gap.delivered_before)
            .add("next_sync",
                 gap.next_sync
                     ? Json::object().add("buffer", gap.next_sync->buffer + 1).add("byte", gap.next_sync->byte)
                     : Json());
    });
}

std::string gap_lines(const RunReport& report) {
    const Gaps& gaps = report.gaps;
    std::string text;
    const std::vector<Gap> shown = gaps_to_show(gaps.listed);
    for (const Gap& gap : shown) {
        text += labelled(
            doubtful_news("Gap"),
            fmt::format("{}{} of task {} on CPU {} at {}, from {} to {}: {}",
                        report.sessions() > 1 ? "in " + report.name_of_session(gap.session) + ", " : "",
                        counted(gap.instructions, "instruction"), raw(gap.task), raw(gap.cpu), moment_text(gap.start),
                        printable(gap.first_function), printable(gap.last_function), gap.cause.meaning));
        text += labelled("", place_of(gap));
    }
    if (gaps.count > shown.size()) {
        text += labelled(doubtful_news("Gaps"), fmt::format("{} in all, of {}; see report.json", grouped(gaps.count),
                                                            counted(gaps.instructions, "instruction")));
    }
    if (gaps.include_unwanted) {
        text += labelled(doubtful_news("Gaps"),
                         "count all that ran while the tracer was off, even what strobing or a filter would hide");
    }
    return text;
}

}  // namespace tracefab
