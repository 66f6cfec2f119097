#pragma once

#include <cstdint>
#include <optional>

#include "decode/riscv/hart_decoder.hpp"
#include "decode/riscv/return_stack.hpp"
#include "files/riscv/etrace_reader.hpp"

namespace tracefab::decode {

/// A packet names an instruction that has retired, which is seldom the last of its block. So that ranges are whole
/// blocks, the block is held back until the next packet shows how far it ran.
class ETraceDecoder final : public HartDecoder {
public:
    ETraceDecoder(CpuId cpu, const riscv::TraceSettings& settings, Surroundings& surroundings);

private:
    /// Where a walk ends.
    struct Goal {
        enum class Kind : std::uint8_t {
            LastBranch,  ///< At the last branch of the map.
            JumpTarget,  ///< After the first jump that the program does not explain.
            Reported,    ///< There, or on reaching the address with the branches before it used up and its own left.
            Sync,        ///< The same, but the map does not hold its own.
            PrivilegeChange,  ///< A sync that only a jump can reach: the return from a trap.
        };
        Kind kind = Kind::LastBranch;
        Address address{};
        std::optional<std::uint32_t> depth;  ///< irdepth.
    };

    void follow(const RiscvMessage& message) override;
    std::string fields_of(const RiscvMessage& message) const override;
    void settle() override { retire_held(); }

    void follow_time(std::uint64_t timestamp);
    void follow_support(const ETracePacket& packet);
    void follow_context(const ETracePacket& packet);
    void follow_sync(ETracePacket packet);
    void follow_trap(const ETracePacket& packet);
    void follow_branches(const ETracePacket& packet);
    void resume_at(const ETracePacket& packet);
    void stand_at(Address address, std::optional<bool> not_taken);

    bool walk(const Goal& goal);
    bool reaches(const CodeBlock& block, const Goal& goal);
    std::optional<Address> pass(const CodeBlock& block, const Goal& goal);
    bool return_is_implicit(const Goal& goal);
    bool only_own_branch_left(const Goal& goal);
    void walk_to_second_visit();
    std::optional<Address> retire_held();

    riscv::TraceSettings settings_;
    bool implicit_return_;
    bool full_address_;
    bool knows_low_bits_ = false;
    bool in_unknown_mode_ = false;  ///< No packet can be trusted until a support packet ends it.
    ReturnStack returns_;
    Address block_{};            ///< Where the block that is held back begins.
    std::uint32_t retired_ = 0;  ///< How many of its instructions are known to have run.
    Address reported_{};
    std::uint32_t privilege_ = 0;
    std::uint64_t map_ = 0;
    std::uint32_t branches_ = 0;
    /// The walk met the last address on its way, but the packet may have meant a later jump to it.
    std::optional<Goal> revisit_;
    std::uint64_t last_offset_ = 0;  ///< Of the last packet that told of instructions.
};

}  // namespace tracefab::decode
