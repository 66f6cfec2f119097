// Where CPUs, trace encoders and timestamp generators meet.
#pragma once

#include <cstdint>
#include <memory>

#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/base/ledger/hidden_log.hpp"
#include "tracefab/base/ledger/lapse_log.hpp"
#include "tracefab/base/plan.hpp"
#include "tracefab/base/time/clocked.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab {

/// A CPU that sleeps through a plan, as its tracer sees it.
class Planner {
public:
    virtual ~Planner() = default;

    /// That much of the plan has retired, and the rest of it is void.
    virtual void end_plan(const Planned& retired) = 0;
    /// Does the work of the present edge, which the CPU had meant to sleep through.
    virtual void catch_up() = 0;
};

/// A CPU that sleeps while its tracer can emit nothing, as that tracer sees it.
class Skipper {
public:
    virtual ~Skipper() = default;

    /// Passes the blocks that have retired by the present edge to skip(), and goes on one by one from the next.
    virtual void end_silence() = 0;
};

/// An encoder, as its CPU sees it. Both run on one clock, and the CPU calls from its tick.
class Tracer {
public:
    virtual ~Tracer() = default;

    /// Returns false, having taken nothing, to stall the CPU. The tracer then wakes `cpu` when the stall ends.
    virtual bool retire(const Block& block, Clocked& cpu) = 0;
    /// The CPU enters the kernel at `handler`.
    virtual void trap(const Trap& trap, Address handler) = 0;
    virtual void change_context(const Context& context) = 0;
    /// Instructions have run that the CPU does not know, so the next block must not seem to follow from the last.
    virtual void pass_unknown_code() {}
    /// From now on, blocks take their own times, or else the CPU's steady rate again.
    virtual void note_pacing(bool /*is_timed*/) {}

    /// Offers to take many blocks in one call, which saves a tick for each. Returns how much of it the tracer takes.
    /// It must behave just as if each came to retire() on its cycle, and ends the plan early where it cannot.
    virtual Planned accept_plan(const Plan& /*plan*/, Planner& /*cpu*/) { return {}; }
    /// Ends the plan after the present edge.
    virtual void conclude_plan() {}

    /// Returns a cycle before which a block that retires in the present context matters only for its count; one that
    /// is not in the future if there is none. Until the next skip(), the tracer calls `cpu.end_silence()` before it
    /// does anything that depends on that count or changes the answer. A silence may be asked for and not used.
    virtual Cycle begin_silence(Skipper& /*cpu*/) { return {}; }
    /// Ends the silence, in which whole blocks with this many instructions retired.
    virtual void skip(std::uint64_t /*instructions*/) {}
};

class TimestampSource {
public:
    virtual ~TimestampSource() = default;

    /// The count at the model's time.
    virtual std::uint64_t timestamp() const = 0;

    /// Whether it can tell the count at other times. If so, it concludes the tracer's plan before the answers change.
    virtual bool forecast_for(Tracer& /*tracer*/) const { return false; }
    /// The count at a time within a plan, for a tracer that forecast_for() has accepted.
    virtual std::uint64_t timestamp_at(Time /*time*/) const { return timestamp(); }
};

/// A tracer whose bytes the ledger follows.
class TraceEncoder : public Tracer {
public:
    /// Without a source, timestamps are zero.
    virtual void set_timestamp_source(const TimestampSource& source) = 0;
    /// For a CPU that cannot be stalled: what software asks for then has no effect.
    virtual void forbid_stalls() = 0;

    /// Whether software has switched it on.
    virtual bool is_enabled() const = 0;
    /// The same, unless software has also prohibited trace at every level.
    virtual bool may_trace() const { return is_enabled(); }
    /// Its name in the ledger, once attached.
    virtual EncoderId encoder() const = 0;
    virtual std::uint64_t traced_instructions() const = 0;
    /// Those that the filters let through but an overflow lost.
    virtual std::uint64_t dropped_instructions() const = 0;
    virtual std::uint64_t overflows() const = 0;
    /// As SyncPoint::position counts. Ask it only while the CPU is not running.
    virtual std::uint64_t position() const = 0;
    /// What its windows and address filters kept out of view, or null if it has none. The log outlives the encoder.
    virtual std::shared_ptr<const HiddenLog> hidden() const { return nullptr; }
    const LapseLog& lapses() const { return lapse_log_; }

protected:
    LapseLog& lapse_log() { return lapse_log_; }

private:
    LapseLog lapse_log_;
};

}  // namespace tracefab
