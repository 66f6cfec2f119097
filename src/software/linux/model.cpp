#include "software/linux/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>

#include "files/perf/symfs.hpp"
#include "files/snapshot/writer.hpp"
#include "host/lists.hpp"
#include "host/status_line.hpp"
#include "software/linux/baseline.hpp"
#include "software/linux/system.hpp"
#include "text/wording.hpp"

namespace tracefab::os {
namespace {

using HostClock = std::chrono::steady_clock;

/// Whether the host's coarse clock, which is cheap to read, has moved on from `last`.
bool has_clock_moved(timespec& last) {
    const timespec before = last;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &last);
    return last.tv_nsec != before.tv_nsec || last.tv_sec != before.tv_sec;
}

std::string rough_host_time(double seconds_left) {
    constexpr double minute = 60;
    constexpr double hour = 60 * minute;
    if (seconds_left < 2 * minute) {
        return fmt::format("{:.0f} s", std::ceil(seconds_left));
    }
    return seconds_left < 2 * hour ? fmt::format("{:.0f} min", seconds_left / minute)
                                   : fmt::format("{:.0f} h", seconds_left / hour);
}

/// Such as "60 s simulated, 25% done, about 36 s left".
std::string progress_text(const Kernel& kernel, std::optional<Time> limit, std::chrono::duration<double> elapsed) {
    const double done = std::max(kernel.share_done(), limit ? share_of(kernel.now().count(), limit->count()) : 0);
    std::string text = rounded_time(kernel.now()) + " simulated";
    if (!kernel.result().cut_time && done > 0 && done < 1) {
        text += fmt::format(", {:.0f}% done, about {} left", std::floor(100 * done),
                            rough_host_time(elapsed.count() * (1 - done) / done));
    }
    return text;
}

}  // namespace

Software::Replays Model::prepare(Stage& stage) {
    return {list_of(stage.platform.with_role(Role::Cpu), [](const ComponentDescription* cpu) { return *cpu->cpu; }),
            longest_workload_};
}

FileNames Model::file_names(const Stage& stage) const {
    const RecordingReader* recording = stage.workload.reader.get();
    const auto* sysfs = std::get_if<SysfsPlan>(&plan_.sessions.front());
    FileNames names;
    if (sysfs == nullptr) {
        names.insert("perf.data");
        for (const std::string& path : recording != nullptr ? recording->image_paths() : std::vector<std::string>{}) {
            names.insert(symfs_file("symfs", path));
        }
    } else if (const std::optional<std::string> pins = sysfs->pins_file()) {
        names.insert(*pins);
    }
    if (!plan_.paths().empty()) {
        names.insert("streams/" + plan_.main_path().source->name + ".bin");
    } else if (sysfs == nullptr) {
        return names;
    }
    SnapshotDescription snapshot{.mappings = recording != nullptr ? recording->tasks().front().initial_mappings
                                                                  : std::vector<Mapping>{}};
    for (const Path& path : plan_.paths()) {
        if (sysfs != nullptr || &path == &plan_.main_path()) {
            snapshot.sources.push_back(
                {.cpu = path.cpu(), .riscv = path.is_riscv() ? std::optional(RiscvSource{}) : std::nullopt});
        }
    }
    if (sysfs != nullptr && sysfs->wants_stm(recording != nullptr && recording->has_messages())) {
        snapshot.stms.emplace_back();
    }
    for (const std::filesystem::path& name : SnapshotWriter::file_names(snapshot)) {
        names.insert("snapshot" / name);
    }
    return names;
}

Findings Model::run(Stage& stage) {
    const Workload& workload = stage.workload;
    for (const SessionPlan& session : plan_.sessions) {
        if (const auto* perf = std::get_if<PerfPlan>(&session)) {
            check_filter_files(perf->filters, workload.reader->image_paths());
        }
    }
    Baseline baseline(plan_, *workload.reader);
    StatusLine progress;
    const HostClock::time_point began = HostClock::now();
    stage.signals.tolerate_one(true);
    System system(plan_, stage.hardware(), workload.reader, stage.folder);
    Kernel& kernel = system.kernel();
    Scheduler& scheduler = stage.hardware().scheduler;
    scheduler.on_activation = [&, last_look = timespec{}, next_draw = began + std::chrono::seconds(1)]() mutable {
        if (!has_clock_moved(last_look)) {
            return;
        }
        if (stage.signals.received() != 0 && !kernel.result().cut_time) {
            kernel.cut_short();
        }
        baseline.follow_to(kernel.result().cut_time.value_or(kernel.now()));
        if (const HostClock::time_point now = HostClock::now(); progress.is_seen() && now >= next_draw) {
            next_draw = now + std::chrono::milliseconds(250);
            progress.draw(progress_text(kernel, stage.limit, now - began));
        }
    };
    Findings findings = system.run();
    scheduler.on_activation = nullptr;
    const std::optional<Time> cut_time = kernel.result().cut_time;
    const Time end = kernel.now();
    // With --for, a program is captured no further than that needs, which matters only if a task gets there.
    const bool has_run_out = !plan_.length.duration || kernel.result().has_run_out;
    stage.finish(findings);
    findings.untraced_pace = baseline.finish(cut_time);
    findings.has_untraced_run_failed = !findings.untraced_pace;
    stage.signals.tolerate_one(false);
    findings.ending_signal = stage.signals.received();
    findings.program = workload.ending;

    workload.warn(findings, has_run_out);
    if (plan_.length.duration && workload.reader->tasks().front().instructions == 0) {
        findings.warnings.emplace_back("--for has no effect, since the workload has no instruction");
    }
    if (findings.ending_signal != 0) {
        findings.warnings.push_back(
            fmt::format("the run was interrupted by {} after {}; the results are of what had run",
                        findings.ending_signal == SIGINT ? "SIGINT" : "SIGTERM", rounded_time(cut_time.value_or(end))));
    }
    if (!findings.untraced_pace) {
        findings.warnings.push_back(
            fmt::format("the untraced run {}, so the slowdown is not known",
                        findings.ending_signal != 0 ? "failed or had not got that far" : "failed"));
    }
    return findings;
}

}  // namespace tracefab::os
