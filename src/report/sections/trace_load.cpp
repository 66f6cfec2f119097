#include "report/sections/trace_load.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "text/wording.hpp"

namespace tracefab {
namespace {

struct SyncTotals {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
    std::uint64_t tracers = 0;  ///< Those that sent any.
};

SyncTotals sync_totals(const RunReport& report) {
    SyncTotals totals;
    for (const ComponentCounters& component : report.components) {
        if (const std::uint64_t bytes = component.value_of("sync_bytes"); bytes != 0) {
            totals.count += component.value_of("syncs");
            totals.bytes += bytes;
            ++totals.tracers;
        }
    }
    return totals;
}

std::string stall_line(std::span<const CpuStall> stalls) {
    constexpr std::size_t most_shown = 3;
    std::vector<std::string> parts;
    for (const CpuStall& stall : stalls.first(std::min(stalls.size(), most_shown))) {
        parts.push_back(fmt::format("CPU {} for {}{} ({})", raw(stall.cpu), percentage(stall.share()),
                                    parts.empty() ? " of its running time" : "", rounded_time(stall.stalled)));
    }
    if (stalls.size() > most_shown) {
        parts.push_back(fmt::format("and {}; see report.json", counted(stalls.size() - most_shown, "more CPU")));
    }
    return parts.empty() ? "" : labelled(doubtful_news("Stalled"), fmt::to_string(fmt::join(parts, ", ")));
}

std::string narrow_beats_line(const RunReport& report) {
    std::vector<LinkLoad> narrow;
    std::ranges::copy_if(report.activity.links, std::back_inserter(narrow), &LinkLoad::has_narrow_beats);
    if (narrow.empty()) {
        return "";
    }
    const LinkLoad& link = *std::ranges::max_element(narrow, {}, &LinkLoad::busy_share);
    return labelled(
        "Narrow",
        fmt::format("the link from {} to {} is {} bytes wide but carries {} in a beat, and was up to {} busy{}",
                    report.components[link.from].name, report.components[link.to].name, link.width,
                    rounded_number(link.bytes_per_beat()), percentage(link.busy_share),
                    narrow.size() > 1 ? fmt::format("; {} like it", counted(narrow.size() - 1, "more link")) : ""));
}

std::string sync_line(const RunReport& report) {
    const SyncTotals syncs = sync_totals(report);
    const double share = share_of(syncs.bytes, report.bytes.produced);
    // Each tracer must begin with one, however little follows.
    if (share <= 0.1 || syncs.count <= syncs.tracers) {
        return "";
    }
    return labelled("Syncs", fmt::format("{} of the bytes went on {} and what they force", percentage(share),
                                         counted(syncs.count, "sync")));
}

}  // namespace

void add_trace_load(Json& root, const RunReport& report) {
    const Json stalls = Json::array_of(report.activity.stalls, [](const CpuStall& stall) {
        return Json::object()
            .add("cpu", raw(stall.cpu))
            .add("stalled_ns", whole_nanoseconds(stall.stalled))
            .add("running_ns", whole_nanoseconds(stall.running))
            .add("share", ratio_json(stall.share()));
    });
    Json links = Json::array();
    for (const LinkLoad& link : report.activity.links) {
        if (link.traffic.transfers != 0) {
            links.push(Json::object()
                           .add("from", report.components[link.from].name)
                           .add("to", report.components[link.to].name)
                           .add("bytes", link.traffic.bytes)
                           .add("beats", link.traffic.transfers)
                           .add("bytes_per_beat", ratio_json(link.bytes_per_beat()))
                           .add("width_bytes", link.width != 0 ? Json(link.width) : Json())
                           .add("busy_share", ratio_json(link.busy_share))
                           .add("stalled_share", ratio_json(link.stalled_share)));
        }
    }
    const SyncTotals syncs = sync_totals(report);
    root.add("stalls", stalls)
        .add("links", links)
        .add("syncs", Json::object()
                          .add("count", syncs.count)
                          .add("bytes", syncs.bytes)
                          .add("share", ratio_json(share_of(syncs.bytes, report.bytes.produced))));
}

std::string trace_load_lines(const RunReport& report) {
    return stall_line(report.activity.stalls) + narrow_beats_line(report) + sync_line(report);
}

}  // namespace tracefab
