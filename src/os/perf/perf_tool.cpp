#include "os/perf/perf_tool.hpp"

#include <utility>

#include "os/perf/perf_session.hpp"

namespace tracefab::os {

void PerfTool::notice_data() {
    has_news_ = true;
    if (wake) {
        wake();
    }
}

void PerfTool::finish() {
    must_finish_ = true;
    // Only a CPU-wide event can see the tool's last work, so for the others the session ends here.
    has_news_ = session_.is_cpu_wide();
    wake();
}

Daemon::Step PerfTool::step(Processor& cpu) {
    if (!std::exchange(has_started_, true)) {
        has_news_ = has_news_ || session_.is_cpu_wide();
    }
    if (std::exchange(is_reading_, false)) {
        session_.read_rings(cpu);
    }
    if (std::exchange(has_news_, false)) {
        is_reading_ = true;
        return {Step::Kind::Work,
                params_.latency + Time{params_.copy_time.count() / kibibyte * session_.look_at_rings() / kibibyte}};
    }
    if (must_finish_) {
        session_.end(cpu);
        return {Step::Kind::Exit};
    }
    return {Step::Kind::Wait};
}

}  // namespace tracefab::os
