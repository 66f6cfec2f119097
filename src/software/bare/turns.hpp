#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "machine/machine.hpp"
#include "tracefab/formats/event_source.hpp"

namespace tracefab::bare {

enum class Ending : std::uint8_t { Finished, TimeLimit, StepLimit, Hang };

/// Lets CPUs without a kernel act in order of number within each instant, carries their signals, and ends the run.
/// It ends a CPU by never giving it another turn, so that works whatever the CPU is blocked in.
class Turns : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Turns;

    Turns(const sc_core::sc_module_name& name, Machine& machine, Time limit, std::uint64_t max_steps);

    /// Before the run. It ends when every CPU that has joined has left, or waits for a signal.
    void join(CpuId cpu) { seat(cpu).state = State::Busy; }
    void leave(CpuId cpu);

    /// Returns when it is this CPU's turn, which lasts until time passes or it waits for a signal.
    void take(CpuId cpu);
    /// The same, and counts towards max_steps.
    void spend(CpuId cpu, std::uint64_t steps);
    /// Runs the CPU until it traps, its source runs out, or the run is to end.
    Cpu::Stop run(CpuId cpu, EventSource& source, const Context& context);

    void signal(const std::string& name);
    /// A CPU's nth wait for a name returns once that has been signalled n times.
    void await_signal(CpuId cpu, const std::string& name);

    /// Interrupts the CPUs, and pauses SystemC once they have stopped. Only the first call counts.
    void end(Ending ending);
    bool has_ended() const { return ending_.has_value(); }
    Ending ending() const { return ending_.value_or(Ending::Finished); }
    std::uint64_t steps() const { return steps_; }
    bool has_left(CpuId cpu) const { return seats_[raw(cpu)].state == State::Absent; }

private:
    enum class State : std::uint8_t { Absent, Busy, Running, Ready, Waiting };
    struct Seat {
        State state = State::Absent;
        Time last_turn = Time::never();
        std::string awaited;
        std::map<std::string, std::uint64_t> waits;
        sc_core::sc_event turn;
    };

    Seat& seat(CpuId cpu) { return seats_[raw(cpu)]; }
    bool is_any(State state) const;
    void start_of_simulation() override;
    void on_limit() { end(Ending::TimeLimit); }
    void queue(CpuId cpu, State state);
    void give_turn();

    Machine& machine_;
    Scheduler& scheduler_;
    Time limit_;
    std::uint64_t max_steps_;
    std::uint64_t steps_ = 0;
    std::deque<Seat> seats_;
    std::map<std::string, std::uint64_t> signals_;
    std::optional<Ending> ending_;
    bool has_paused_ = false;
    sc_core::sc_event changed_;
    sc_core::sc_event limit_reached_;
};

}  // namespace tracefab::bare
