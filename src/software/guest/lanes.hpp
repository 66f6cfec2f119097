#pragma once

#include <span>
#include <vector>

#include "machine/machine.hpp"
#include "software/guest/verdict/chronicle.hpp"

namespace tracefab::guest {

/// Gathers what QEMU's CPUs have run one after another, and has the model's CPUs run it side by side.
class Lanes {
public:
    Lanes(Machine& machine, Chronicle& chronicle)
        : machine_(machine), chronicle_(chronicle), lanes_(machine.processors.size()) {}

    /// What is next added for this CPU begins no sooner.
    void resume_at(CpuId cpu, Time time) { lanes_.at(raw(cpu)).resumes = time; }
    /// As a Flow gives them.
    void add(CpuId cpu, std::span<const CpuEvent> events, Context context, Address vector);
    /// Returns when every CPU has run all that it has. Call it from the thread of the machine's first processor.
    void run();

private:
    struct Batch {
        Time start;
        std::size_t size = 0;
        Context context;
        Address vector{};
    };
    struct Lane {
        std::vector<CpuEvent> events;
        std::vector<Batch> batches;
        Time resumes;
    };

    /// `thread` is the processor on whose thread this is called.
    void run_lane(Processor& processor, Processor& thread);

    Machine& machine_;
    Chronicle& chronicle_;
    std::vector<Lane> lanes_;
};

}  // namespace tracefab::guest
