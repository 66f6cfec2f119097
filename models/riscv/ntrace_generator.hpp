#pragma once

#include <cstdint>

#include "tracefab/riscv/generator.hpp"
#include "tracefab/riscv/ntrace_messages.hpp"

namespace tracefab::ntrace {

/// What N-Trace leaves to the encoder, and no register sets.
struct Choices {
    SyncReason opening = SyncReason::Enabled;
    StopReason closing = StopReason::Disabled;
    std::uint32_t count_bits = 22;  ///< Of I-CNT, which is full once its top bit is set.
    bool empty_history = false;     ///< In HTM, send HIST even if it holds no branch.
};

/// A branch's message waits for the next event, which may make a sync of it or lie outside the filter.
class Generator final : public riscv::Generator {
public:
    Generator(const Settings& settings, Packets& out, const riscv::Timebase& timebase, const Progress& progress = {},
              const Choices& choices = {});

private:
    static constexpr std::uint32_t no_history = 1;

    /// The message that the last instruction calls for. A trap's is in trap_.
    enum class Owed : std::uint8_t { Nothing, Direct, Indirect };

    /// A message that the next ones may repeat.
    struct Repeatable {
        Tcode code{};
        std::uint64_t value = 0;  ///< I-CNT or HIST.
        Address target{};

        bool operator==(const Repeatable&) const = default;
    };

    void take(const Block& block) override;
    bool take_trap(TrapKind kind) override;
    void send_close() override;
    void send_loss() override;

    void follow(const Block& block, Address end);
    /// Sends what must precede the instruction at pc_.
    void lead_up();
    [[gnu::noinline]] void open();
    [[gnu::noinline]] void send_sync(SyncReason reason);
    [[gnu::noinline]] void send_branch();
    [[gnu::noinline]] void send_ownership(bool with_id);
    [[gnu::noinline]] void send_count(std::uint64_t half_words);
    [[gnu::noinline]] void send_history();
    /// Counts the message instead of sending it, if it is the same as the last.
    bool count_repeat(const Repeatable& message);
    [[gnu::noinline]] void send_repeats();
    BranchType branch_type() const;
    bool sends_history() const { return history_ != no_history || (choices_.empty_history && settings_.trace.history); }

    /// Starts a message, after any repeats that wait.
    MessageWriter begin(Tcode code);
    void end(MessageWriter& message, std::uint64_t traced);

    Choices choices_;
    SyncReason opening_;
    std::uint64_t full_count_;

    Owed owed_ = Owed::Nothing;
    std::uint64_t count_ = 0;
    std::uint32_t history_ = no_history;
    Address last_address_{};
    std::uint64_t last_time_ = 0;

    Repeatable last_;
    std::uint32_t repeats_ = 0;
    std::uint64_t repeats_describe_ = 0;
};

}  // namespace tracefab::ntrace
