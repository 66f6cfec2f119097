#include "report/probes/retirement_probe.hpp"

#include <utility>

namespace tracefab {

RetirementProbe::RetirementProbe(Cpu& cpu, TraceEncoder* tracer, RetirementLog& log)
    : clock_(cpu.clock()), tracer_(tracer), log_(&log) {
    log.hidden = tracer != nullptr ? tracer->hidden() : nullptr;
    cpu.set_tracer(*this);
}

void RetirementProbe::finish() {
    note_drops();
    log_ = nullptr;
}

bool RetirementProbe::retire(const Block& block, Clocked& cpu) {
    if (log_ == nullptr) {
        return tracer_ == nullptr || tracer_->retire(block, cpu);
    }
    note_drops();
    const std::uint64_t before = admitted();
    if (tracer_ != nullptr && !tracer_->retire(block, cpu)) {
        return false;
    }
    note_drops();
    log_->blocks.push_back({.start = block.start,
                            .short_mask = block.short_mask,
                            .time = clock_.time_of(clock_.cycle()),
                            .count = block.count,
                            .task = log_->task.value_or(context_id_),
                            .is_excluded = admitted() == before});
    return true;
}

void RetirementProbe::trap(const Trap& trap, Address handler) {
    if (tracer_ != nullptr) {
        tracer_->trap(trap, handler);
    }
}

void RetirementProbe::change_context(const Context& context) {
    context_id_ = context.id;
    if (tracer_ != nullptr) {
        tracer_->change_context(context);
    }
}

void RetirementProbe::pass_unknown_code() {
    if (tracer_ != nullptr) {
        tracer_->pass_unknown_code();
    }
}

void RetirementProbe::note_pacing(bool is_timed) {
    if (tracer_ != nullptr) {
        tracer_->note_pacing(is_timed);
    }
}

std::uint64_t RetirementProbe::admitted() const {
    return tracer_ == nullptr ? 0 : tracer_->position() + (log_->hidden ? log_->hidden->total() : 0);
}

void RetirementProbe::note_drops() {
    if (tracer_ == nullptr || tracer_->dropped_instructions() == dropped_) {
        return;
    }
    const std::uint64_t total = tracer_->dropped_instructions();
    // A tracer drops its latest instructions: any that no packet tells of yet, and then each as it comes.
    const std::uint64_t end = tracer_->position();
    const std::uint64_t first = end - (total - std::exchange(dropped_, total));
    if (!log_->dropped.empty() && log_->dropped.back().end == first) {
        log_->dropped.back().end = end;
    } else {
        log_->dropped.push_back({first, end});
    }
}

}  // namespace tracefab
