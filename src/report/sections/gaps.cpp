#include "report/sections/gaps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "text/wording.hpp"

namespace tracefab {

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
            .add("cause", gap.cause.name);
    });
}

std::string gap_lines(const RunReport& report) {
    const Gaps& gaps = report.gaps;
    constexpr std::size_t most_shown = 4;
    std::string text;
    const auto shown = std::span(gaps.listed).first(std::min(gaps.listed.size(), most_shown));
    for (const Gap& gap : shown) {
        text += labelled(
            doubtful_news("Gap"),
            fmt::format("{}{} of task {} on CPU {} at {}, from {} to {}: {}",
                        report.sessions() > 1 ? "in " + report.name_of_session(gap.session) + ", " : "",
                        counted(gap.instructions, "instruction"), raw(gap.task), raw(gap.cpu), moment_text(gap.start),
                        printable(gap.first_function), printable(gap.last_function), gap.cause.meaning));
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
