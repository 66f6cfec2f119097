// What the generators of N-Trace and E-Trace share. They know no FIFO size and no bus.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>

#include "tracefab/base/encoder_fifo.hpp"
#include "tracefab/formats/execution.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"

namespace tracefab::riscv {

class Timebase {
public:
    virtual ~Timebase() = default;
    virtual std::uint64_t timestamp(Cycle cycle) const = 0;
};

/// Return addresses. When it is full, a push loses the oldest.
class ReturnStack {
public:
    static constexpr std::uint32_t deepest = 32;

    explicit ReturnStack(std::uint32_t capacity) : capacity_(capacity) {}

    std::uint32_t depth() const { return depth_; }
    bool predicts(Address target) const { return depth_ != 0 && addresses_[top_ % deepest] == target; }
    void push(Address address) {
        addresses_[++top_ % deepest] = address;
        depth_ = std::min(depth_ + 1, capacity_);
    }
    void pop() {
        if (depth_ != 0) {
            --depth_;
            --top_;
        }
    }
    void clear() { depth_ = 0; }

private:
    std::array<Address, deepest> addresses_{};
    std::uint32_t capacity_;
    std::uint32_t top_ = 0;
    std::uint32_t depth_ = 0;
};

/// Decides which messages describe an execution. It is enabled from the start, and a copy of it is a checkpoint.
///
/// The trace is a series of runs. A run opens with a sync at the first instruction in view, and closes with a message
/// that makes all of it decodable: at a filter, a flush, a disable, or a change of address that no instruction made.
class Generator {
public:
    struct Settings {
        TraceSettings trace;
        bool trace_user = true;
        bool trace_kernel = true;
        SyncMode sync_mode = SyncMode::Off;
        std::uint64_t sync_period = 0;
    };

    /// What one generator hands on to the next on the same hart. The counts are of instructions.
    struct Progress {
        Context context;
        std::uint64_t retired = 0;
        std::uint64_t filtered = 0;
        std::uint64_t taken = 0;  ///< Those traced, and those that a later message will describe.
        std::uint64_t traced = 0;
        std::uint64_t dropped = 0;
        std::uint64_t syncs = 0;  ///< Messages, not instructions.
        std::uint64_t sync_bytes = 0;
        bool lost = false;  ///< The loss message is owed, and nothing is traced until it has gone.

        std::uint64_t position() const { return retired - filtered; }
    };

    Generator(const Settings& settings, Packets& out, const Timebase& timebase, const Progress& progress);
    virtual ~Generator() = default;

    void retire(const Block& block, Cycle cycle) {
        cycle_ = cycle;
        if ((flowing_ && block.start == pc_) || admit(block)) [[likely]] {
            take(block);
        }
    }
    void trap(const Trap& trap, Address handler, Cycle cycle);
    void change_context(const Context& context, Cycle cycle);

    /// Makes every instruction so far decodable.
    virtual void flush(Cycle cycle);
    /// The same, for good.
    virtual void disable(Cycle cycle);
    virtual void request_sync() { sync_at_ = Cycle{}; }
    /// Gives up the instructions that no message describes yet, and all others until report_loss().
    void lose();
    void report_loss(Cycle cycle);

    const Progress& progress() const { return progress_; }

protected:
    static constexpr std::uint64_t unlimited = std::numeric_limits<std::uint64_t>::max();

    /// A trap whose handler has yet to retire an instruction.
    struct PendingTrap {
        TrapKind kind{};
        Context from;
        bool reported = false;
    };

    Generator(const Generator&) = default;
    Generator& operator=(const Generator&) = default;

    /// Encodes a block that is in view, and opens a run if none is flowing.
    virtual void take(const Block& block) = 0;
    /// Sends what must precede a trap at pc_, within a run. Returns whether that included the trap itself.
    virtual bool take_trap(TrapKind kind) = 0;
    virtual void send_close() = 0;
    virtual void send_loss() = 0;

    void close();
    void count(std::uint64_t instructions) {
        progress_.retired += instructions;
        progress_.taken += instructions;
    }
    /// Ends the message that was just appended.
    void end_message(std::uint64_t traced) {
        progress_.traced = traced;
        ++messages_;
        out_->message_ends.push_back(out_->bytes.produced());
    }
    /// Notes that a decoder can start at `offset`, with the next instruction.
    void mark_start(std::uint64_t offset, std::uint32_t overlap, bool is_minor = false);
    /// Counts the bytes from `offset` on as those of a sync.
    void count_sync_bytes(std::uint64_t offset) { progress_.sync_bytes += out_->bytes.produced() - offset; }
    /// Resets what every sync resets.
    void note_sync();
    bool is_timer_due() const { return cycle_ >= sync_at_ || half_words_ >= half_word_limit_; }
    std::uint64_t timestamp() const { return timebase_->timestamp(cycle_); }
    /// Whether a new context ID shows in the trace, if only by a timestamp.
    bool follows_context() const { return settings_.trace.context || settings_.trace.timestamps; }

    Settings settings_;
    Packets* out_;
    Progress progress_;
    ReturnStack returns_;

    bool enabled_ = true;
    bool flowing_ = false;  ///< A run is open, and goes on at pc_.
    Address pc_{};
    Context announced_;  ///< As the decoder knows it.
    std::optional<PendingTrap> trap_;

    // Since the last sync.
    std::uint64_t messages_ = 0;
    std::uint64_t half_words_ = 0;
    std::uint64_t message_limit_;

private:
    /// Sees to a block that does not continue a run. Returns whether it opens one.
    bool admit(const Block& block);
    bool sees(Privilege privilege) const {
        return privilege == Privilege::User ? settings_.trace_user : settings_.trace_kernel;
    }

    const Timebase* timebase_;
    Cycle cycle_;
    Cycle sync_at_ = Cycle::never();
    std::uint64_t half_word_limit_;
};

/// Of a block's first `instructions`. As Block::address_of() counts, but mostly with no call to count the bits.
inline std::uint64_t half_words_in(const Block& block, std::uint32_t instructions) {
    constexpr std::uint32_t usual = 10;
    static constexpr auto shorts_in = [] {
        std::array<std::uint8_t, 1U << usual> counts{};
        for (unsigned mask = 0; mask < counts.size(); ++mask) {
            counts[mask] = static_cast<std::uint8_t>(std::popcount(mask));
        }
        return counts;
    }();
    if (instructions > usual) [[unlikely]] {
        return (block.address_of(instructions) - block.start) / Block::short_size;
    }
    return 2ULL * instructions - shorts_in[block.short_mask & ((1U << instructions) - 1)];
}

/// A table with an entry for each kind of branch. The host predicts those badly, so the generators do not switch.
template <class Entry>
using ByBranchKind = std::array<Entry, raw(BranchKind::Swap) + 1>;

/// Whether it pushes a return address.
constexpr bool links(BranchKind kind) {
    return kind == BranchKind::Call || kind == BranchKind::IndirectCall || kind == BranchKind::Swap;
}

/// As both formats number it: User is U and Kernel is S.
constexpr std::uint32_t privilege_level(Privilege privilege) {
    return privilege == Privilege::User ? 0 : 1;
}

}  // namespace tracefab::riscv
