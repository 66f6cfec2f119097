#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "platform/description/description.hpp"
#include "tracefab/base/ledger/loss.hpp"
#include "tracefab/base/time/clock.hpp"

namespace tracefab {

class Platform;
class PowerDomain;

/// A platform's power controller, as firmware would drive it. Call it from a process. The last word on a domain or a
/// clock holds, whoever has it.
class PowerControl {
public:
    /// Fills the platform's power domains.
    PowerControl(const Platform& platform, std::deque<ClockDomain>& clocks);

    void perform(const PowerSwitch& change);
    /// Whether it would switch on what is now off.
    bool would_revive(const PowerSwitch& change) const;
    /// A core's trace units go with it, unless its ETM asks to stay on. A domain with CPUs is on while any of them is.
    void set_core(CpuId cpu, bool is_on);

    /// Linux's runtime PM. A gated clock, or a domain with runtime_pm, is on while any part in it has a user.
    void acquire(const ComponentDescription& part) { count_user(part, 1); }
    void release(const ComponentDescription& part) { count_user(part, -1); }

    /// For the books alone, since software could not know.
    std::optional<Loss> last_reset_of(const ComponentDescription& part) const;

    /// Switches on whatever keeps an access to a register or a stimulus port from ending, so that software can wind up.
    void free_register_bus();

private:
    struct Core {
        bool is_wanted = true;
        bool is_on = true;
    };

    PowerDomain& domain_at(std::size_t index) const;
    std::vector<Component*> units_of(CpuId cpu) const;
    void update_core(CpuId cpu);
    void count_user(const ComponentDescription& part, int change);

    const Platform& platform_;
    std::deque<ClockDomain>& clocks_;
    std::vector<Core> cores_;
    std::vector<int> users_of_clock_;
    std::vector<int> users_of_domain_;  ///< Indexed as the components are.
};

}  // namespace tracefab
