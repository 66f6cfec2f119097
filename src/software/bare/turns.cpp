#include "software/bare/turns.hpp"

#include <algorithm>

namespace tracefab::bare {

Turns::Turns(const sc_core::sc_module_name& name, Machine& machine, Time limit, std::uint64_t max_steps)
    : sc_module(name),
      machine_(machine),
      scheduler_(machine.processors.front().cpu().scheduler()),
      limit_(limit),
      max_steps_(max_steps),
      seats_(machine.processors.size()) {
    SC_METHOD(give_turn);
    sensitive << changed_;
    dont_initialize();
    SC_METHOD(on_limit);
    sensitive << limit_reached_;
    dont_initialize();
    machine.hangs.on_lasting_hang = [this] { end(Ending::Hang); };
}

void Turns::start_of_simulation() {
    limit_reached_.notify(scheduler_.to_kernel(limit_));
}

void Turns::leave(CpuId cpu) {
    seat(cpu).state = State::Absent;
    changed_.notify(sc_core::SC_ZERO_TIME);
}

void Turns::take(CpuId cpu) {
    if (seat(cpu).last_turn != scheduler_.kernel_time() || ending_) {
        queue(cpu, State::Ready);
    }
}

void Turns::spend(CpuId cpu, std::uint64_t steps) {
    take(cpu);
    if (steps > max_steps_ - steps_) {
        end(Ending::StepLimit);
        take(cpu);
    }
    steps_ += steps;
}

Cpu::Stop Turns::run(CpuId cpu, EventSource& source, const Context& context) {
    take(cpu);
    seat(cpu).state = State::Running;
    const Cpu::Stop stop = machine_.processor(cpu).cpu().run(source, context);
    queue(cpu, State::Ready);
    return stop;
}

void Turns::signal(const std::string& name) {
    const std::uint64_t count = ++signals_[name];
    for (Seat& each : seats_) {
        if (each.state == State::Waiting && each.awaited == name && each.waits[name] <= count) {
            each.state = State::Ready;
            changed_.notify(sc_core::SC_ZERO_TIME);
        }
    }
}

void Turns::await_signal(CpuId cpu, const std::string& name) {
    if (++seat(cpu).waits[name] > signals_[name]) {
        seat(cpu).awaited = name;
        queue(cpu, State::Waiting);
    }
}

void Turns::queue(CpuId cpu, State state) {
    seat(cpu).state = state;
    changed_.notify(sc_core::SC_ZERO_TIME);
    sc_core::wait(seat(cpu).turn);
}

void Turns::end(Ending ending) {
    if (ending_) {
        return;
    }
    ending_ = ending;
    for (Processor& processor : machine_.processors) {
        if (seat(processor.id()).state == State::Running) {
            processor.cpu().interrupt();
        }
    }
    changed_.notify(sc_core::SC_ZERO_TIME);
}

bool Turns::is_any(State state) const {
    return std::ranges::count(seats_, state, &Seat::state) != 0;
}

void Turns::give_turn() {
    if (has_paused_) {
        return;
    }
    // Only when all else of this instant has happened is it known which CPUs want a turn in it.
    scheduler_.settle();
    if (sc_core::sc_pending_activity_at_current_time()) {
        changed_.notify(sc_core::SC_ZERO_TIME);
    } else if (const auto next = std::ranges::find(seats_, State::Ready, &Seat::state);
               next != seats_.end() && !ending_) {
        next->state = State::Busy;
        next->last_turn = scheduler_.kernel_time();
        next->turn.notify(sc_core::SC_ZERO_TIME);
        if (is_any(State::Ready)) {
            changed_.notify(sc_core::SC_ZERO_TIME);
        }
    } else if (!is_any(State::Running) && (ending_ || !is_any(State::Busy))) {
        ending_ = ending();
        has_paused_ = true;
        sc_core::sc_pause();
    }
}

}  // namespace tracefab::bare
