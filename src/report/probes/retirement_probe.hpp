#pragma once

#include <cstdint>

#include "machine/records/retirement_log.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab {

/// Sits between a CPU and its tracer, and logs each block on the edge on which it retires.
/// It takes no plan and allows no skip, which slows the CPU and changes nothing that it does.
class RetirementProbe final : public Tracer {
public:
    /// `tracer` is null if the CPU has none.
    RetirementProbe(Cpu& cpu, TraceEncoder* tracer, RetirementLog& log);
    RetirementProbe(const RetirementProbe&) = delete;
    RetirementProbe& operator=(const RetirementProbe&) = delete;

    /// Logs nothing more.
    void finish();

    bool retire(const Block& block, Clocked& cpu) override;
    void trap(const Trap& trap, Address handler) override;
    void change_context(const Context& context) override;
    void pass_unknown_code() override;
    void note_pacing(bool is_timed) override;

private:
    /// The instructions so far at the levels that the tracer does not exclude.
    std::uint64_t admitted() const;
    void note_drops();

    const ClockDomain& clock_;
    TraceEncoder* tracer_;
    RetirementLog* log_;
    TaskId context_id_{};
    std::uint64_t dropped_ = 0;
};

}  // namespace tracefab
