#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "machine/hang_watch.hpp"
#include "machine/processor.hpp"
#include "machine/records/records.hpp"

namespace tracefab {

/// Software's wait for some bits of a register.
struct Poll {
    std::string_view name;
    std::uint32_t offset = 0;
    std::uint32_t mask = 0;
    std::uint32_t value = 0;
    std::uint64_t count = 1;     ///< Reads before it gives up.
    Time delay;                  ///< Between reads.
    std::optional<Time> budget;  ///< Gives up after this long instead, whatever the count.

    bool holds(std::uint64_t word) const { return (word & mask) == value; }
};

/// Polls for software, and keeps the timing report. After a timeout it goes on watching, unseen by the hardware, to
/// learn when the condition did come true.
class Poller : public sc_core::sc_module {
public:
    using SC_CURRENT_USER_MODULE = Poller;

    Poller(const sc_core::sc_module_name& name, const Platform& platform, HangWatch& hangs, Records& records);

    /// Returns whether the condition came true in time.
    bool wait_for(Processor& cpu, const ComponentDescription& component, const Poll& poll);

    /// Executes a DSB, which waits for what a TSB CSYNC has set going. Its budget stands for none: it is the patience
    /// with a hang, and only a hang ends the wait.
    void await_data_barrier(Processor& cpu);
    /// The wait alone, for the CPU `owner`, on a thread that may stand in for that CPU's.
    void await_drain(Processor& thread, CpuId owner);
    /// Enters a wait that software has made by itself.
    void note_wait(const ComponentDescription& component, const Poll& poll, Time start, Time length, Time budget,
                   bool met);

    /// Whether a condition that was given up on has yet to come true.
    bool is_watching() const { return !watches_.empty(); }
    /// Enters those in the records as never having come true.
    void give_up();

private:
    struct Watch {
        Component* hardware;
        Poll poll;
        std::size_t record;
        std::optional<std::size_t> listed_as;
        Time start;
        Time budget;
        std::string last_write;
    };

    void watch(const ComponentDescription& component, Watch watch);
    void on_access(const RegisterAccess& access);
    void sample();

    const Platform& platform_;
    HangWatch& hangs_;
    Records& records_;
    std::vector<Watch> watches_;
    bool observes_bus_ = false;
    sc_core::sc_event timer_;
};

}  // namespace tracefab
