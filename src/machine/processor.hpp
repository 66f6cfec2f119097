#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <stdexcept>

#include "machine/records/costs.hpp"
#include "machine/turnstile.hpp"
#include "platform/description/description.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "tracefab/system/apb_bus.hpp"

namespace tracefab {

struct BusError : std::logic_error {
    explicit BusError(Address where) : std::logic_error("bus error at " + hex_text(raw(where))), address(where) {}

    Address address;
};

/// A CPU as software knows it: the one SystemC thread that runs its code, and its way to the registers.
/// Whatever takes simulated time takes the Processor that it runs on.
class Processor : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Processor;
    using Work = std::function<void(Processor&)>;

    /// Make them in order of `id`, which is how the bus ranks them.
    Processor(const sc_core::sc_module_name& name, CpuId id, Cpu& cpu, ApbBus& bus, Costs& costs);

    CpuId id() const { return id_; }
    Cpu& cpu() const { return cpu_; }
    Time now() const { return cpu_.scheduler().kernel_time(); }

    void delay(Time duration);
    /// Returns early if the event fires.
    void delay(Time duration, const sc_core::sc_event& unless);
    /// Waits for the next nudge or posted work. Callers check what they wait for, as a nudge may be for something else.
    void await_nudge();
    void await_nudge(Time at_most) { delay(at_most, posted_); }
    void nudge() { posted_.notify(); }
    /// From now on, it passes the turnstile after each wait.
    void queue_at(Turnstile& turnstile) { turnstile_ = &turnstile; }
    /// For whoever makes its thread wait in some other way.
    void take_turn();

    /// Either may throw BusError.
    std::uint64_t read(Address address, unsigned bytes);
    void write(Address address, unsigned bytes, std::uint64_t value);
    /// The register must be one of this CPU's.
    std::uint64_t read(SystemRegister which);
    void write(SystemRegister which, std::uint64_t value);
    /// By whichever of the two ways the component has.
    std::uint64_t read(const ComponentDescription& component, const Register& which);
    void write(const ComponentDescription& component, const Register& which, std::uint64_t value);
    /// It does not wait for a data barrier to complete, as Poller::await_data_barrier() does.
    void execute(Barrier barrier);
    std::uint64_t last_read() const { return last_read_; }

    /// Called on this CPU's thread before each of those. It may wait.
    std::function<void()> before_access;
    /// If it is set, it takes the place of a BusError, and a read gives 0.
    std::function<void(Address)> on_bus_error;

    /// Returns whether they were masked.
    bool mask_interrupts(bool masked);

    /// Posts the handler for each interrupt of the core's own units, and again for as long as that is pending.
    void handle_interrupts(const Work& handler);

    /// Queues work for this CPU's thread. If it throws, the simulation pauses and failure() has the exception.
    void post(Work work);
    /// Runs the work on `other` after `latency`, or here at once if that is this CPU, and waits for it.
    void call_on(Processor& other, Time latency, const Work& work);
    /// Work that lasts, such as a scheduler, calls this to let the rest in; and is told through on_post of more.
    /// What is posted meanwhile waits for the next call, so that it always returns.
    void run_posted();
    bool has_posted() const { return !queue_.empty(); }
    std::function<void()> on_post;
    std::exception_ptr failure() const { return failure_; }

private:
    void serve();
    void await_work();
    void post_handler(const InterruptLine& line, const Work& handler);
    void spend_system_access();
    std::uint64_t access(tlm::tlm_command command, Address address, unsigned bytes, std::uint64_t value);

    CpuId id_;
    Cpu& cpu_;
    Costs& costs_;
    tlm_utils::simple_initiator_socket<Processor> socket_{"socket"};
    tlm::tlm_generic_payload payload_;
    std::deque<Work> queue_;
    sc_core::sc_event posted_;
    Turnstile* turnstile_ = nullptr;
    sc_core::sc_event turn_;
    std::exception_ptr failure_;
    std::uint64_t last_read_ = 0;
    bool masked_ = false;
};

}  // namespace tracefab
