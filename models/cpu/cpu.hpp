#pragma once

#include <cstdint>
#include <exception>
#include <optional>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/tracer.hpp"
#include "tracefab/cpu/system_registers.hpp"
#include "tracefab/formats/event_source.hpp"

namespace tracefab {

struct CpuParams {
    enum class InstructionSet : std::uint8_t { Aarch64, Rv64 };

    InstructionSet isa = InstructionSet::Aarch64;
    Thousandths ipc{1000};
    Cycle system_register_time{16};
    Cycle unknown_code_time{500};

    static ParameterTable<CpuParams> table();
};

/// A stub CPU: it retires the events of a source at a fixed rate or at their own times, and shows them to its tracer.
/// It sleeps through blocks that the tracer has no use for, or takes in advance.
/// Software is an ordinary SystemC thread, which calls run() and then handles whatever ended it.
class Cpu final : public Component, private Planner, private Skipper {
public:
    enum class Stop : std::uint8_t {
        Trap,       ///< The source trapped.
        Interrupt,  ///< The source keeps its place, which may be inside a block.
        End,        ///< The source ran out. To the tracer that is an interrupt too.
        Privilege,  ///< Only from run_at_one_privilege(): the source has changed its own.
    };

    /// Where the kernel is entered.
    struct Vectors {
        Address trap{};
        Address interrupt{};
    };

    Cpu(const sc_core::sc_module_name& name, const CpuParams& params, ClockDomain& clock);

    const CpuParams& params() const { return params_; }
    /// The tracer must run on the CPU's clock.
    void set_tracer(Tracer& tracer) { tracer_ = &tracer; }
    void set_vectors(const Vectors& vectors) { vectors_ = vectors; }
    SystemRegisters& system_registers() { return system_registers_; }

    /// Runs the source from the next edge until the kernel is entered. Rethrows whatever the source throws.
    Stop run(EventSource& source, const Context& context);

    /// The same, but it stops where the source changes its privilege too. If it `goes_on` from there, no time is lost.
    Stop run_at_one_privilege(EventSource& source, const Context& context, bool goes_on);

    /// The same for a piece of the kernel's own code: running out of it is no interrupt.
    Stop run_through(EventSource& source, const Context& context);

    /// Raises an interrupt. It waits for an instruction boundary, while masked, and while no source runs.
    void interrupt();
    void mask_interrupts(bool masked);

    /// In whole blocks, as of the present edge.
    std::uint64_t retired() const;
    /// Whether it has a source, and is not stalled.
    bool is_retiring() const { return source_ != nullptr && stalled_since_ == Cycle::never(); }
    /// For how long its tracer has held it, up to the present edge.
    Cycle stall_cycles() const;
    /// How long its instructions have taken without that.
    Cycle busy_cycles() const;
    void list_counters(std::vector<Counter>& counters) const override;

private:
    Cycle tick(Cycle cycle) override;
    /// A source that is running stops where it is, as for an interrupt that the tracer does not see.
    void on_reset(Loss cause) override;
    Cycle execute(Cycle cycle);
    /// Returns the next edge that matters, having arranged to sleep through any blocks before it.
    Cycle look_ahead(Cycle first_due);
    /// Ends the skip, in which the blocks due by `last_edge` have retired.
    [[gnu::noinline]] void end_skip(Cycle last_edge);
    void end_silence() override;
    bool is_skipping() const { return skip_until_ != Cycle{}; }
    /// Lets the tracer take the blocks ahead, and returns the edge on which the CPU must go on.
    Cycle offer_plan(Cycle first_due);
    void end_plan(const Planned& retired) override;
    void catch_up() override;
    [[gnu::noinline]] void change_pacing();
    void count(std::uint64_t instructions, std::uint64_t work);
    bool retire(const Block& block, std::uint32_t work, Cycle cycle);
    void end_stall(Cycle cycle);
    [[gnu::noinline]] void take_interrupt(const Block& block, Cycle cycle);
    std::uint32_t work_of_next(const Block& block);
    /// For one that is no block. Both return whether it goes on with the source.
    [[gnu::noinline]] bool take_event(CpuEvent event);
    bool take_trap(const Trap& trap);
    void begin_unknown_code();
    /// Returns whether that has ended.
    [[gnu::noinline]] bool leave_unknown_code(Cycle cycle);
    Address vector_for(const Trap& trap) const;
    [[gnu::noinline]] void enter_kernel(const Trap& trap, Stop reason);
    void stop(Stop reason);
    void stop_with_error();

    CpuParams params_;
    Tracer* tracer_ = nullptr;
    Vectors vectors_;
    SystemRegisters system_registers_{scheduler()};

    EventSource* source_ = nullptr;
    Pacing pacing_;  ///< From the start of this run, moved on by each stall.
    bool is_timed_ = false;
    Cycle unknown_code_ends_;  ///< Zero unless it is in code that the source lacks.
    Context context_;
    Address pc_{};
    Cycle stalled_since_ = Cycle::never();
    Time interrupt_raised_ = Time::never();
    bool masked_ = false;
    bool ends_quietly_ = false;
    Cycle skip_until_;  ///< Blocks that are due before this edge are only counted; zero while it does not skip.

    static constexpr std::size_t shortest_plan = 4;
    static constexpr std::size_t longest_plan = 16384;
    std::optional<Plan> plan_;  ///< As much as the tracer has taken.
    Cycle plan_ends_;
    std::size_t plan_length_ = shortest_plan;  ///< It grows while plans hold, and shrinks when they fail.

    sc_core::sc_event stopped_;
    Stop stop_reason_ = Stop::End;
    std::exception_ptr source_error_;

    std::uint64_t retired_ = 0;
    std::uint64_t timed_instructions_ = 0;  ///< Of those, and the cycles that they took.
    Cycle timed_cycles_;
    std::uint64_t traps_ = 0;
    Cycle stall_cycles_;
};

}  // namespace tracefab
