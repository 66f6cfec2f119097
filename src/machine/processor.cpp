#include "machine/processor.hpp"

#include <utility>

#include "tracefab/base/bus/interrupt_line.hpp"
#include "tracefab/base/payload.hpp"

namespace tracefab {

Processor::Processor(const sc_core::sc_module_name& name, CpuId id, Cpu& cpu, ApbBus& bus, Costs& costs)
    : sc_module(name), id_(id), cpu_(cpu), costs_(costs) {
    socket_.bind(bus.in);
    SC_THREAD(serve);
    set_stack_size(mebibyte);
}

void Processor::delay(Time duration) {
    wait(cpu_.scheduler().to_kernel(duration));
    take_turn();
}

void Processor::delay(Time duration, const sc_core::sc_event& unless) {
    wait(cpu_.scheduler().to_kernel(duration), unless);
    take_turn();
}

void Processor::await_nudge() {
    wait(posted_);
    take_turn();
}

void Processor::take_turn() {
    if (turnstile_ != nullptr) {
        turnstile_->pass(id_, turn_);
    }
}

std::uint64_t Processor::read(Address address, unsigned bytes) {
    return last_read_ = access(tlm::TLM_READ_COMMAND, address, bytes, 0);
}

void Processor::write(Address address, unsigned bytes, std::uint64_t value) {
    access(tlm::TLM_WRITE_COMMAND, address, bytes, value);
}

std::uint64_t Processor::access(tlm::tlm_command command, Address address, unsigned bytes, std::uint64_t value) {
    if (before_access) {
        before_access();
    }
    prepare(payload_, command, address, {reinterpret_cast<std::uint8_t*>(&value), bytes});
    sc_core::sc_time lag;
    const Time start = now();
    socket_->b_transport(payload_, lag);
    costs_.register_accesses.add(now() - start, bytes);
    take_turn();
    if (payload_.is_response_ok()) {
        return value;
    }
    if (!on_bus_error) {
        throw BusError(address);
    }
    on_bus_error(address);
    return 0;
}

void Processor::spend_system_access() {
    if (before_access) {
        before_access();
    }
    const Time length = cpu_.clock().length_of(cpu_.params().system_register_time);
    costs_.register_accesses.add(length, sizeof(std::uint64_t));
    delay(length);
}

std::uint64_t Processor::read(SystemRegister which) {
    spend_system_access();
    return last_read_ = cpu_.system_registers().read(which).value();
}

void Processor::write(SystemRegister which, std::uint64_t value) {
    spend_system_access();
    if (!cpu_.system_registers().write(which, value)) {
        throw std::logic_error("a write to a system register that the CPU does not have");
    }
}

std::uint64_t Processor::read(const ComponentDescription& component, const Register& which) {
    return component.base ? read(*component.base + which.offset, which.bytes) : read(which.as_system_register());
}

void Processor::write(const ComponentDescription& component, const Register& which, std::uint64_t value) {
    if (component.base) {
        write(*component.base + which.offset, which.bytes, value);
    } else {
        write(which.as_system_register(), value);
    }
}

void Processor::execute(Barrier barrier) {
    delay(cpu_.clock().length_of(cpu_.params().system_register_time));
    cpu_.system_registers().execute(barrier);
}

void Processor::handle_interrupts(const Work& handler) {
    for (CoreUnit* unit : cpu_.system_registers().units()) {
        if (InterruptLine* line = unit->interrupt()) {
            sc_core::sc_spawn_options options;
            options.spawn_method();
            options.dont_initialize();
            options.set_sensitivity(&line->listen());
            sc_core::sc_spawn([this, line, handler] { post_handler(*line, handler); }, nullptr, &options);
        }
    }
}

void Processor::post_handler(const InterruptLine& line, const Work& handler) {
    post([this, &line, handler](Processor& here) {
        // Software may have dealt with it while interrupts were off.
        if (line.is_pending()) {
            handler(here);
        }
        if (line.is_pending()) {
            post_handler(line, handler);
        }
    });
}

bool Processor::mask_interrupts(bool masked) {
    cpu_.mask_interrupts(masked);
    return std::exchange(masked_, masked);
}

void Processor::post(Work work) {
    queue_.push_back(std::move(work));
    posted_.notify(sc_core::SC_ZERO_TIME);
    if (on_post) {
        on_post();
    }
}

void Processor::run_posted() {
    for (std::size_t left = queue_.size(); left != 0 && !queue_.empty(); --left) {
        const Work work = std::move(queue_.front());
        queue_.pop_front();
        work(*this);
    }
}

void Processor::call_on(Processor& other, Time latency, const Work& work) {
    if (&other == this) {
        work(*this);
        return;
    }
    costs_.cross_calls.add(latency);
    delay(latency);
    bool done = false;
    other.post([&](Processor& there) {
        work(there);
        done = true;
        nudge();
    });
    // The other may be waiting for this one in the same way.
    run_posted();
    while (!done) {
        await_work();
        run_posted();
    }
}

void Processor::await_work() {
    if (!has_posted()) {
        await_nudge();
    }
}

void Processor::serve() {
    try {
        for (run_posted();; run_posted()) {
            await_work();
        }
    } catch (const sc_core::sc_unwind_exception&) {
        throw;
    } catch (const std::exception&) {
        failure_ = std::current_exception();
        sc_core::sc_pause();
    }
}

}  // namespace tracefab
