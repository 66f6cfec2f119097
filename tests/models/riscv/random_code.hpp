#pragma once

#include <random>
#include <vector>

#include "files/elf/mapping.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::test {

/// A retired instruction.
struct Step {
    Address address{};
    Context context;

    bool operator==(const Step&) const = default;
};

struct Walk {
    std::vector<CpuEvent> events;
    std::vector<Step> steps;
};

/// Random RV64GC code for users and a kernel, and random walks through it. They have all that is hard to trace:
/// changed return addresses, swaps, loops without a branch, blocks cut anywhere, and jumps that no instruction made.
class RandomCode {
public:
    static constexpr Address handler{0xFFFF'FFFF'8000'2000};

    explicit RandomCode(std::uint64_t seed);

    const std::vector<Mapping>& mappings() const { return mappings_; }
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

    /// With system calls and faults.
    Walk user_walk(std::uint64_t blocks);
    /// From the handler, as a rule up to a return to `resume`. It may change the context's ID.
    Walk kernel_walk(Context& context, Address resume);

private:
    void add_code(Address start);
    std::uint32_t random_opcode(bool kernel);
    Address anywhere(Privilege privilege);
    /// Adds the block at `pc`, which may end early, and returns it. It is empty at a system call.
    Block add_block(Walk& walk, Address pc, const Context& context);
    Address indirect_target(BranchKind kind, Privilege privilege);

    std::mt19937_64 random_;
    std::vector<Mapping> mappings_;
    std::vector<std::vector<Address>> instructions_;  ///< Of each mapping; the kernel's is first.
    std::vector<Address> calls_;
};

}  // namespace tracefab::test
