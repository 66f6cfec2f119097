#include "report/sections/timing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/wording.hpp"

namespace tracefab {
namespace {

Json nanoseconds_or_null(Time time) {
    return time == Time::never() ? Json() : Json(whole_nanoseconds(time));
}

Json text_or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

Json timeouts_json(const WaitRecord& wait) {
    return Json::array_of(wait.first_timeouts, [](const TimeoutRecord& timeout) {
        return Json::object()
            .add("start_ns", whole_nanoseconds(timeout.start))
            .add("came_true_ns", nanoseconds_or_null(timeout.came_true))
            .add("after_write_to", text_or_null(timeout.after_write))
            .add("held_up_by", text_or_null(timeout.held_up_by));
    });
}

Time longest_section(const Records& records) {
    Time longest;
    for (const SectionRecord& section : records.interrupts_off) {
        longest = std::max(longest, section.longest);
    }
    return longest;
}

std::string timeout_lines(const WaitRecord& wait) {
    const TimeoutRecord& first = wait.first_timeouts.front();
    std::string sequel = "it never came true";
    if (first.came_true != Time::never()) {
        sequel = fmt::format("{} came true after {}{}", wait.timeouts == 1 ? "it" : "the first",
                             rounded_time(first.came_true - first.start),
                             first.after_write.empty() ? "" : ", once " + first.after_write + " had been written");
    }
    return labelled(doubtful_news("Timed out"),
                    fmt::format("waiting for {} of {}, {} after {}; {}", printable(wait.name), wait.component,
                                counted(wait.timeouts, "time"), rounded_time(wait.budget), sequel));
}

}  // namespace

std::string margin_text(const WaitRecord& wait) {
    const std::optional<std::int64_t> margin = wait.margin();
    return !margin ? "unknown" : (*margin < 0 ? "-" : "") + rounded_time(nanoseconds(std::abs(*margin)));
}

Json waits_json(const Records& records) {
    return Json::array_of(records.waits, [](const WaitRecord& wait) {
        return Json::object()
            .add("component", wait.component)
            .add("name", wait.name)
            .add("count", wait.count)
            .add("longest_ns", whole_nanoseconds(wait.longest))
            .add("budget_ns", whole_nanoseconds(wait.budget))
            .add("timeouts", wait.timeouts)
            .add("needed_ns", nanoseconds_or_null(wait.needed))
            .add("margin_ns", wait.margin() ? Json(*wait.margin()) : Json())
            .add("first_timeouts", timeouts_json(wait));
    });
}

Json interrupts_off_json(const Records& records) {
    Json sections = Json::array();
    Time total;
    for (const SectionRecord& section : records.interrupts_off) {
        total += section.total;
        sections.push(Json::object()
                          .add("name", section.name)
                          .add("count", section.count)
                          .add("longest_ns", whole_nanoseconds(section.longest))
                          .add("total_ns", whole_nanoseconds(section.total)));
    }
    return Json::object()
        .add("longest_ns", whole_nanoseconds(longest_section(records)))
        .add("total_ns", whole_nanoseconds(total))
        .add("sections", sections);
}

std::string timing_lines(const Records& records) {
    std::string text;
    for (const WaitRecord& wait : records.waits) {
        text += wait.timeouts != 0 ? timeout_lines(wait) : "";
    }
    if (!text.empty() || records.waits.empty()) {
        return text;
    }
    const WaitRecord& tightest = *std::ranges::min_element(records.waits, {}, &WaitRecord::margin);
    text = fmt::format("the tightest wait, for {} of {}, took {} of {}", printable(tightest.name), tightest.component,
                       rounded_time(tightest.needed), rounded_time(tightest.needed_budget));
    return labelled("Timing", records.interrupts_off.empty()
                                  ? text
                                  : text + "; longest with interrupts off: " + rounded_time(longest_section(records)));
}

std::string timing_table(const Records& records) {
    constexpr std::string_view wait_row = "{:<28}{:>7}{:>11}{:>11}{:>11}{:>11}{:>10}\n";
    constexpr std::string_view section_row = "{:<28}{:>7}{:>11}{:>11}\n";
    std::string text = fmt::format(wait_row, "Wait", "Count", "Longest", "Needed", "Budget", "Margin", "Timeouts");
    std::string holdups;
    for (const WaitRecord& wait : records.waits) {
        const std::string name = wait.component + " " + printable(wait.name);
        text += fmt::format(wait_row, name, wait.count, rounded_time(wait.longest),
                            wait.needed == Time::never() ? "unknown" : rounded_time(wait.needed),
                            rounded_time(wait.budget), margin_text(wait), wait.timeouts);
        if (!wait.first_timeouts.empty() && !wait.first_timeouts.front().held_up_by.empty()) {
            holdups += fmt::format("When {} timed out, {}\n", name, wait.first_timeouts.front().held_up_by);
        }
    }
    text += holdups;
    if (!records.interrupts_off.empty()) {
        text += "\n" + fmt::format(section_row, "Interrupts off", "Count", "Longest", "Total");
    }
    for (const SectionRecord& section : records.interrupts_off) {
        text += fmt::format(section_row, section.name, section.count, rounded_time(section.longest),
                            rounded_time(section.total));
    }
    return text;
}

}  // namespace tracefab
