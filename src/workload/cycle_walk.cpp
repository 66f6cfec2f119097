#include "workload/cycle_walk.hpp"

#include <cmath>
#include <utility>

#include "files/recording/reader.hpp"

namespace tracefab {

bool CycleWalk::is_needed_for(const RecordingReader& recording) {
    return recording.has_times() || recording.tasks().front().source;
}

CycleWalk::CycleWalk(std::shared_ptr<RecordingReader> recording, std::size_t task, std::uint64_t retired,
                     const Rates& rates)
    : replay_(std::move(recording), task, retired), rates_(rates) {}

double CycleWalk::cycles_of(const Block& block) const {
    return replay_.is_timed() ? replay_.at_hand().work_of(0)
                              : 1000.0 * block.count / static_cast<double>(rates_.ipc_thousandths);
}

Cycle CycleWalk::until(std::uint64_t instructions, AtKernel at_kernel) {
    for (; const CpuEvent* event = replay_.peek(); replay_.pop()) {
        if (const auto* trap = std::get_if<Trap>(event)) {
            // Those at its first place have been taken.
            if (trap->course == Course::Kernel && at_kernel == AtKernel::Stop && instructions_ != 0) {
                return Cycle::never();
            }
            follows_unknown_code_ = trap->hides_code() && instructions_ != 0;
            continue;
        }
        const auto& block = std::get<Block>(*event);
        if (std::exchange(follows_unknown_code_, false) && !replay_.is_timed()) {
            cycles_ += static_cast<double>(rates_.unknown_code_time.count());
        }
        if (instructions <= instructions_ + block.count) {
            const double part = cycles_of(block) * static_cast<double>(instructions - instructions_) / block.count;
            return Cycle{static_cast<std::uint64_t>(std::ceil(cycles_ + part))};
        }
        instructions_ += block.count;
        cycles_ += cycles_of(block);
    }
    return Cycle::never();
}

}  // namespace tracefab
