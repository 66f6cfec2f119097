#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "machine/machine.hpp"
#include "qemu/guest/wire.hpp"

namespace tracefab {
class Trbe;
}

namespace tracefab::guest {

/// What a guest's CPUs must be like to have the platform's ETEs and TRBEs.
qemu::GuestBoard::CoreSetup core_setup_for(const Platform& platform, bool is_at_el2);

/// The system registers, barriers and interrupts of a guest's CPUs. Call it from the thread of the first processor.
class CoreWindow {
public:
    struct Target {
        std::size_t component = 0;  ///< An index into the platform's.
        std::uint32_t offset = 0;
    };

    CoreWindow(Platform& platform, Machine& machine, qemu::GuestBoard& board);

    /// Nothing if only other CPUs have that register.
    std::optional<Target> target_of(CpuId cpu, SystemRegister which) const;
    /// Returns what was read.
    std::uint64_t access(CpuId cpu, SystemRegister which, std::optional<std::uint64_t> stored);
    void execute(CpuId cpu, Barrier barrier);
    /// Tells the guest of its interrupts, and how far it may run before it asks again. A CPU that is about to sleep
    /// would not ask, so it gets an interrupt that is still on its way.
    void publish(std::optional<CpuId> sleeper);

private:
    struct Core {
        std::unordered_map<SystemRegister, Target> targets;
        Trbe* trbe = nullptr;
    };

    void run_on(CpuId cpu, const Processor::Work& work);

    Machine& machine_;
    qemu::GuestBoard& board_;
    std::vector<Core> cores_;
};

}  // namespace tracefab::guest
