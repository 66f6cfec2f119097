#pragma once

#include <random>
#include <vector>

#include "files/elf/mapping.hpp"
#include "tracefab/cpu/cpu.hpp"

namespace tracefab::test {

/// Random A64 code for users and a kernel, and a random walk through it.
class RandomProgram final : public ListedEvents {
public:
    static constexpr Address kernel_base{0xFFFF'0000'0808'0000};
    static constexpr Cpu::Vectors vectors{kernel_base + 0x400, kernel_base + 0x480};

    RandomProgram(std::uint64_t seed, std::uint64_t blocks);

    const std::vector<Mapping>& mappings() const { return mappings_; }
    const Context& context() const { return context_; }
    /// Goes on in the kernel, which returns with ERET.
    void enter_kernel(Cpu::Stop reason);

private:
    struct Interrupted {
        Address pc;
        Privilege privilege;
    };

    std::span<const CpuEvent> list_more() override;
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
    void add_code(Address start);
    std::uint32_t random_opcode(std::uint32_t index, bool kernel);
    std::uint32_t opcode_at(Address address) const;
    Address anywhere();
    Address indirect_target(BranchKind kind);
    Block next_block();

    std::mt19937_64 random_;
    std::uint64_t blocks_left_;
    std::vector<Mapping> mappings_;
    CpuEvent event_;
    Address pc_{};
    Context context_{Privilege::User, TaskId{100}};
    BranchKind last_branch_ = BranchKind::Jump;
    std::vector<Address> calls_;
    std::vector<Interrupted> interrupted_;
};

}  // namespace tracefab::test
