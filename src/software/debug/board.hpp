#pragma once

#include <functional>

#include "machine/machine.hpp"
#include "software/debug/target.hpp"

namespace tracefab::debug {

/// A platform's registers and memory. Make it during elaboration, and use it only from work posted to thread().
class Board final : public Target {
public:
    Board(Platform& platform, Machine& machine);

    /// The client's own, which the bus ranks after the CPUs.
    Processor& thread() { return thread_; }
    /// Told of each read of memory.
    std::function<void(const Transfer&)> on_memory_read;

    std::optional<std::uint64_t> read(const Transfer& transfer) override;
    bool write(const Transfer& transfer, std::uint64_t value) override;
    /// The model is run only when there is some time to run it for, or something to show.
    void pass(Time duration) override;
    void catch_up();

    /// How long the register access in progress has taken; zero if there is none.
    Time access_time() const;

private:
    bool is_in_memory(const Transfer& transfer) const;
    /// Returns whether `access` was answered. It is given the address as the bus takes it.
    bool access_register(const Transfer& transfer, const std::function<void(Address)>& access);

    const MemoryParams& memory_params_;
    TraceMemory& memory_;
    Processor thread_;
    Time owed_;
    Time access_began_ = Time::never();
};

}  // namespace tracefab::debug
