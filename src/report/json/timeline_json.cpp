#include "report/json/timeline_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "config/json_writer.hpp"
#include "host/binary_file.hpp"

namespace tracefab {
namespace {

/// The format's processes. Slices on one thread must nest, so what may overlap gets a thread of its own.
enum class TrackGroup : std::uint8_t { Tasks = 1, Buffers, Harvests, Gaps, Faults };

struct Track {
    TrackGroup group;
    std::string name;
};

/// Exact, which a double is not after some hours.
Json exact_microseconds(Time time) {
    const std::uint64_t unit = microseconds(1).count();
    return {Json::Kind::Number, fmt::format("{}.{:06}", time.count() / unit, time.count() % unit)};
}

class TraceEvents {
public:
    explicit TraceEvents(const std::filesystem::path& file) : file_(file) {
        file_.write(R"({"format": 1, "displayTimeUnit": "ns", "traceEvents": [)");
        for (const auto& [group, name] : {std::pair{TrackGroup::Tasks, "Tasks"},
                                          {TrackGroup::Buffers, "Buffers"},
                                          {TrackGroup::Harvests, "Harvests"},
                                          {TrackGroup::Gaps, "Gaps"},
                                          {TrackGroup::Faults, "Faults"}}) {
            write(event("M", group, "process_name", Json::object().add("name", name)));
        }
    }

    void slice(const Track& track, std::string_view name, Time start, Time end, Json details) {
        write(timed("X", track, name, start, std::move(details)).add("dur", exact_microseconds(end - start)));
    }
    void instant(const Track& track, std::string_view name, Time time, Json details) {
        write(timed("i", track, name, time, std::move(details)).add("s", "t"));
    }
    void level(std::string_view buffer, Time time, std::uint64_t bytes) {
        write(event("C", TrackGroup::Buffers, buffer, Json::object().add("bytes", bytes))
                  .add("ts", exact_microseconds(time)));
    }
    void close() {
        file_.write("\n]}\n");
        file_.close();
    }

private:
    static Json event(std::string_view phase, TrackGroup group, std::string_view name, Json details) {
        return Json::object().add("ph", phase).add("pid", raw(group)).add("name", name).add("args", std::move(details));
    }

    Json timed(std::string_view phase, const Track& track, std::string_view name, Time time, Json details) {
        // Perfetto shows the number after the name, and takes a process's own number for its main thread.
        const auto [thread, is_new] =
            threads_.try_emplace({track.group, track.name}, threads_.size() + raw(TrackGroup::Faults) + 1);
        if (is_new) {
            write(event("M", track.group, "thread_name", Json::object().add("name", track.name + ", track"))
                      .add("tid", thread->second));
        }
        return event(phase, track.group, name, std::move(details))
            .add("tid", thread->second)
            .add("ts", exact_microseconds(time));
    }

    void write(const Json& event) {
        file_.write((std::exchange(is_empty_, false) ? "\n" : ",\n") + one_line_json(event));
    }

    FileWriter file_;
    std::map<std::pair<TrackGroup, std::string>, std::size_t> threads_;
    bool is_empty_ = true;
};

std::string track_name(CpuId cpu) {
    return fmt::format("CPU {}", raw(cpu));
}

void add_gaps(const Gaps& gaps, TraceEvents& events) {
    const bool is_cut = gaps.count > gaps.listed.size();
    const auto track = [](const auto& gap, const std::string& remark) {
        return Track{TrackGroup::Gaps, fmt::format("{}, session {}{}", track_name(gap.cpu), gap.session + 1, remark)};
    };
    for (const Gap& gap : gaps.listed) {
        events.slice(track(gap, is_cut ? ", the earliest" : ""), gap.cause.name, gap.start, gap.end,
                     Json::object()
                         .add("task", raw(gap.task))
                         .add("instructions", gap.instructions)
                         .add("first_function", gap.first_function)
                         .add("last_function", gap.last_function)
                         .add("first_address", hex_text(raw(gap.first_address)))
                         .add("last_address", hex_text(raw(gap.last_address)))
                         .add("delivered_before", gap.delivered_before));
    }
    if (!is_cut) {
        return;
    }
    for (const GapCluster& cluster : gaps.history.clusters()) {
        events.slice(track(cluster, fmt::format(", all {}", cluster.cause.name)), cluster.cause.name, cluster.start,
                     cluster.end, Json::object().add("gaps", cluster.gaps).add("instructions", cluster.instructions));
    }
}

void add_faults(const RunReport& report, TraceEvents& events) {
    for (const WaitRecord& wait : report.records.waits) {
        const std::string track =
            wait.timeouts > wait.first_timeouts.size()
                ? fmt::format("the first {} of {} timeouts", wait.first_timeouts.size(), wait.timeouts)
                : "timeouts";
        for (const TimeoutRecord& timeout : wait.first_timeouts) {
            events.instant({TrackGroup::Faults, track}, wait.component + " " + wait.name, timeout.start + wait.budget,
                           Json::object().add("held_up_by", timeout.held_up_by));
        }
    }
    for (const Misuse& misuse : report.misuse) {
        events.instant({TrackGroup::Faults, "misuse"}, misuse.component + "." + misuse.register_name, misuse.time,
                       Json::object().add("text", misuse.text));
    }
    if (report.hang) {
        events.slice({TrackGroup::Faults, "hang"}, "hang", report.hang->since,
                     std::max(report.hang->since, report.time), Json::object());
    }
}

}  // namespace

void write_timeline_json(const std::filesystem::path& file, const RunReport& report,
                         const PlatformDescription& platform) {
    TraceEvents events(file);
    const TaskSlices& slices = report.records.slices;
    for (const TaskSlice& slice : slices.all()) {
        events.slice(
            {TrackGroup::Tasks, track_name(slice.cpu)}, slices.name_of(slice), slice.start, slice.end,
            slice.kind == TaskSlice::Kind::Several ? Json::object() : Json::object().add("task", raw(slice.task)));
    }
    for (const FillHistory& history : report.activity.fills) {
        for (const FillSample& sample : history.samples) {
            events.level(platform.components[history.component].name, sample.time, sample.fill.level);
        }
    }
    for (const HarvestRecord& harvest : report.records.harvests) {
        events.instant({TrackGroup::Harvests, track_name(harvest.cpu)},
                       harvest.truncated      ? "truncated harvest"
                       : harvest.has_collided ? "collision"
                                              : "harvest",
                       harvest.time, Json::object().add("bytes", harvest.size));
    }
    add_gaps(report.gaps, events);
    add_faults(report, events);
    events.close();
}

}  // namespace tracefab
