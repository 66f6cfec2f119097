#pragma once

#include <cstdint>
#include <optional>

#include "decode/riscv/hart_decoder.hpp"
#include "decode/riscv/return_stack.hpp"
#include "files/riscv/ntrace_reader.hpp"

namespace tracefab::decode {

/// The messages show whether they are in branch or in history mode, and whether they repeat.
class NTraceDecoder final : public HartDecoder {
public:
    NTraceDecoder(CpuId cpu, const riscv::TraceSettings& settings, Surroundings& surroundings)
        : HartDecoder(cpu, surroundings), settings_(settings) {}

private:
    /// The branch outcomes that a message brings and that the walk has not used.
    struct History {
        std::uint32_t bits = 0;
        unsigned left = 0;

        explicit History(std::optional<std::uint32_t> field);
        bool take() { return (bits >> --left & 1U) != 0; }
    };
    /// How the instructions that a message counts end.
    struct Ending {
        BranchKind kind = BranchKind::None;
        bool taken = false;
        bool target_known = true;
    };

    void follow(const RiscvMessage& raw_message) override;
    std::string fields_of(const RiscvMessage& message) const override;
    void settle() override;

    void follow_time(std::uint64_t field, bool is_absolute);
    /// Returns whether that is all that the message needs.
    bool follow_aside(ByteView message);
    void follow_unknown(ByteView message);
    void follow_in_sync(const NTraceMessage& message);
    void follow_sync(const NTraceMessage& message, bool doubtful);
    void follow_branch(const NTraceMessage& message, Address target);
    void follow_resource(const NTraceMessage& message);
    void repeat_branch(std::uint32_t repeats);
    void check_arrival(const NTraceMessage& message, Address target, Ending ending);
    void resume_at(Address address);

    Ending walk_count(const NTraceMessage& message);
    void walk_history(History history);
    bool pass(const CodeBlock& block, bool taken);
    void lose_way(const CodeBlock& block);

    riscv::TraceSettings settings_;
    /// The specification allows no deeper stack, and one that is deeper than the encoder's does no harm.
    ReturnStack returns_{5};
    bool knows_calls_ = true;  ///< The stack has seen every call since the sync.
    bool has_history_ = false;
    Address pc_{};  ///< The next instruction.
    Address reference_{};
    std::uint64_t counted_ = 0;  ///< Half-words that ResourceFull has counted towards the next I-CNT.
    std::uint64_t walked_ = 0;   ///< Those of the next I-CNT that full histories have led through.
    std::optional<NTraceMessage> last_branch_;
    std::uint64_t last_offset_ = 0;
};

}  // namespace tracefab::decode
