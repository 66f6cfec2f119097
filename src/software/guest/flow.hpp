#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "qemu/guest/wire.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab::guest {

/// Turns the news of one of QEMU's CPUs into the events that a stub CPU retires. Only what comes next shows how a block
/// ended, so the latest is always held back.
class Flow {
public:
    /// The events all lie in `context`. A Trap can only be the last, and leads to `vector`.
    using Runner = std::function<void(std::span<CpuEvent> events, Context context, Address vector)>;

    explicit Flow(Runner run) : run_(std::move(run)) {}

    /// A Block or a Vector.
    void enter(const qemu::News& block);
    void note_return_address(Address address);
    /// An instruction of the latest block has reached a device, after which QEMU leaves a block.
    void note_device_access();
    void set_context_id(TaskId id) { id_ = id; }
    /// Runs all that is known.
    void flush();
    /// No more news will come for a while. What it has held back is dropped.
    void break_off();

private:
    void begin(const qemu::News& block);
    /// The latest block led to `next`; or if `may_fault`, it may have stopped there.
    void finish(Address next, bool may_fault);
    void set_context(const Context& context);
    TrapKind kind_of_trap(Address vector, Address return_address) const;

    Runner run_;
    const Isa& isa_ = *isa_named("aarch64");
    std::optional<qemu::News> latest_;
    std::vector<qemu::News> handler_;  ///< From a vector on, until the handler shows where it will return to.
    bool was_left_ = false;            ///< The latest block.
    bool user_reaches_devices_ = false;
    TaskId id_{};
    Context context_;
    Address vector_{};
    std::vector<CpuEvent> events_;
};

}  // namespace tracefab::guest
