#include "software/guest/kernel_reports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab::guest {
namespace {

using Kind = KernelReport::Kind;

/// In the order of Kind.
constexpr std::array kind_names{"kasan", "lockdep", "bug", "warning"};
constexpr std::ptrdiff_t most_of_a_kind = 8;

struct Headline {
    Kind kind;
    std::string_view start;
    std::string_view part{};
};

/// The first that fits a line decides.
constexpr auto headlines = std::to_array<Headline>({
    {Kind::Kasan, "BUG: KASAN: "},
    {Kind::Lockdep, "WARNING: possible ", "lock"},
    {Kind::Lockdep, "WARNING: inconsistent lock state"},
    {Kind::Lockdep, "WARNING: ", "-unsafe lock order detected"},
    {Kind::Lockdep, "WARNING: bad unlock balance"},
    {Kind::Lockdep, "WARNING: bad contention detected"},
    {Kind::Lockdep, "WARNING: held lock freed"},
    {Kind::Lockdep, "WARNING: Nested lock was not taken"},
    {Kind::Lockdep, "WARNING: lock held when returning"},
    {Kind::Lockdep, "WARNING: ", "still has locks held"},
    {Kind::Lockdep, "WARNING: suspicious RCU usage"},
    {Kind::Lockdep, "[ BUG: Invalid wait context"},
    {Kind::Lockdep, "INFO: trying to register non-static key"},
    {Kind::Bug, "BUG: "},
    {Kind::Bug, "BUG ", "): "},  // The slab allocator's: BUG CACHE (TAINT): FAULT
    {Kind::Bug, "UBSAN: "},
    {Kind::Bug, "watchdog: BUG: "},
    {Kind::Warning, "WARNING: "},
    {Kind::Warning, "rcu: INFO: ", "stall"},
    {Kind::Warning, "INFO: task ", "blocked for more than"},
});

/// Without its time and its caller, as in "[    1.234567][  T12] ". A kernel may print neither.
std::string_view message_of(std::string_view line) {
    while (line.starts_with('[')) {
        const std::size_t end = line.find_first_not_of(" .0123456789CT", 1);
        if (end == std::string_view::npos || line[end] != ']') {
            break;
        }
        line.remove_prefix(end + 1);
    }
    return trimmed(line.substr(0, line.find('\r')));
}

std::optional<Kind> kind_of(std::string_view message) {
    for (const Headline& headline : headlines) {
        if (message.starts_with(headline.start) && message.find(headline.part) != std::string_view::npos) {
            return headline.kind;
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<KernelReport> find_kernel_reports(const std::vector<std::string>& logs) {
    std::vector<KernelReport> reports;
    for (const std::string& log : logs) {
        std::istringstream lines(log);
        for (std::string line; std::getline(lines, line);) {
            const std::string_view message = message_of(line);
            const std::optional<Kind> kind = kind_of(message);
            if (kind && std::ranges::count(reports, *kind, &KernelReport::kind) < most_of_a_kind &&
                std::ranges::count(reports, message, &KernelReport::line) == 0) {
                reports.push_back({*kind, std::string(message)});
            }
        }
    }
    return reports;
}

void enter_kernel_reports(const std::vector<std::string>& logs, bool has_crashed, Findings& findings) {
    const std::vector<KernelReport> reports = find_kernel_reports(logs);
    findings.section->value.add(
        "kernel_reports", Json::array_of(reports, [](const KernelReport& report) {
            return Json::object().add("kind", kind_names.at(raw(report.kind))).add("line", report.line);
        }));
    for (const KernelReport& report : reports) {
        const bool is_mild = report.kind == Kind::Warning;
        findings.lines += labelled(is_mild ? doubtful_news("Kernel") : bad_news("Kernel"), printable(report.line));
        if (!is_mild && findings.headline.empty()) {
            findings.headline = "The kernel reported ";
            findings.headline_cause = printable(report.line);
        }
    }
    for (const Kind kind : {Kind::Kasan, Kind::Lockdep, Kind::Bug}) {
        if (const auto count = std::ranges::count(reports, kind, &KernelReport::kind); count != 0 && !has_crashed) {
            findings.mishaps.push_back(
                {fmt::format("guest.kernel_reports[kind={}].length", kind_names.at(raw(kind))), 0, count});
        }
    }
    if (std::ranges::count(reports, Kind::Warning, &KernelReport::kind) != 0) {
        findings.warnings.emplace_back("the kernel logged a WARNING; see dmesg.txt");
    }
    if (std::ranges::any_of(logs,
                            [](const auto& log) { return log.find("timeout while waiting") != std::string::npos; })) {
        findings.warnings.emplace_back("the kernel logged a driver's timeout; see dmesg.txt");
    }
}

}  // namespace tracefab::guest
