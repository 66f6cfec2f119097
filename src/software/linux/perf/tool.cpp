#include "software/linux/perf/tool.hpp"

#include <utility>

namespace tracefab::os {

void PerfTool::begin(Processor& cpu, PerfFiles& files) {
    files_ = &files;
    event_.on_news = [this] { notice_data(); };
    event_.begin(cpu, files);
    has_news_ = plan_.is_cpu_wide();
    if (!snapshots_) {
        return;
    }
    for (const Time time : snapshots_->times) {
        machine_.timers.at(cpu.now() + time, [this] { signal(); });
    }
    if (snapshots_->period) {
        signal_after(cpu.now(), *snapshots_->period);
    }
}

void PerfTool::signal_after(Time last, Time period) {
    if (!must_finish_) {
        machine_.timers.at(last + period, [this, last, period] {
            signal();
            signal_after(last + period, period);
        });
    }
}

void PerfTool::signal() {
    if (must_finish_) {
        return;
    }
    if (std::exchange(is_in_snapshot_, true)) {
        ++machine_.records.costs.missed_signals;
        return;
    }
    has_signal_ = true;
    wake();
}

void PerfTool::notice_data() {
    // A tool that is traced makes news by reading, and would never get to end.
    has_news_ = has_news_ || !must_finish_;
    wake();
}

void PerfTool::finish() {
    must_finish_ = true;
    // Only a CPU-wide event can see the tool's last work, so for the others the session ends here.
    has_news_ = plan_.is_cpu_wide();
    wake();
}

Time PerfTool::begin_saving() {
    const std::uint64_t bytes = rings_.look(params_.snapshot_copy);
    const Time length = params_.latency + time_for(bytes, params_.copy_time);
    machine_.records.costs.file_writes.add(length, bytes);
    return length;
}

Daemon::Step PerfTool::step(Processor& cpu) {
    const Work done = std::exchange(work_, Work::Nothing);
    if (done == Work::Signal) {
        event_.suspend(cpu);
        work_ = Work::Snapshot;
        return {Step::Kind::Work, begin_saving()};
    }
    if (done != Work::Nothing) {
        event_.enable(cpu, rings_.save(*files_));
    }
    if (done == Work::Snapshot) {
        event_.resume(cpu);
        is_in_snapshot_ = false;
        has_taken_snapshot_ = true;
    }
    if (std::exchange(has_signal_, false)) {
        work_ = Work::Signal;
        machine_.records.costs.signals.add(params_.signal_time);
        return {Step::Kind::Work, params_.signal_time};
    }
    if (std::exchange(has_news_, false)) {
        work_ = snapshots_ ? Work::Nothing : Work::Reading;
        return {Step::Kind::Work, snapshots_ ? params_.latency : begin_saving()};
    }
    if (must_finish_) {
        end(cpu);
        return {Step::Kind::Exit};
    }
    return {Step::Kind::Wait};
}

void PerfTool::end(Processor& cpu) {
    event_.end(cpu);
    if (!snapshots_ || snapshots_->on_exit) {
        // Nothing that is traced or timed runs any more.
        machine_.records.costs.file_writes.bytes += rings_.look(params_.snapshot_copy);
        event_.enable(cpu, rings_.save(*files_));
    } else if (!has_taken_snapshot_) {
        machine_.records.warn("the workload ended before the first snapshot; add -Se for one at the end");
    }
}

}  // namespace tracefab::os
