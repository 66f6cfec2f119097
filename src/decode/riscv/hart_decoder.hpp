#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "decode/decode.hpp"
#include "decode/riscv/block_cache.hpp"
#include "files/riscv/message.hpp"
#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab::decode {

/// What the decoders of all harts have in common.
struct Surroundings {
    TraceVisitor& visitor;
    CodeOfTask code_of;
    StreamOptions options;
    bool alone = false;  ///< The stream is all that there is, and not a part of a run's buffer.
    TaskId default_task = unknown_task;
    bool has_erred = false;
    std::uint64_t syncs = 0;  ///< A stream that says from its start that nothing was traced counts as having had one.
    BlockCache blocks;
    /// The ranges of the message in hand wait here, so that little comes of one that turns out to be wrong.
    std::array<InstructionRange, 256> ranges;

    void report(std::optional<CpuId> cpu, std::uint64_t offset, const std::string& what);
    /// Whether to report what cannot be followed for want of a sync, which after an error is no news.
    bool minds_unsynced() const { return !options.partial && !has_erred; }
};

/// RISC-V's traps are listed under the nearest of ETMv4's.
using TrapType = etm4::ExceptionType;

/// Follows the messages of one hart through its code. Each format derives from this.
class HartDecoder {
public:
    HartDecoder(CpuId cpu, Surroundings& surroundings);
    virtual ~HartDecoder() = default;
    HartDecoder(const HartDecoder&) = delete;
    HartDecoder& operator=(const HartDecoder&) = delete;

    void take(const RiscvMessage& message);
    /// Hands over what is known to have run, and waits for a sync. The next message shows the discontinuity.
    void interrupt(Discontinuity cause);
    /// Whether it is between a sync and the end of tracing.
    bool tracing() const { return state_ == State::Following || state_ == State::Astray; }

protected:
    enum class State : std::uint8_t {
        Unsynced,
        Stopped,  ///< The trace says that only a sync can follow.
        Following,
        Astray,  ///< In sync, but the place in the code is unknown until the next address.
    };
    struct Unreadable {
        Address address;
    };

    /// Throws BadTrace or Unreadable, from any depth.
    virtual void follow(const RiscvMessage& message) = 0;
    virtual std::string fields_of(const RiscvMessage& message) const = 0;
    /// Retires what it has held back.
    virtual void settle() {}

    /// Runs `step`, and deals with what it throws. Its ranges reach the visitor unless it finds the trace wrong.
    template <class Step>
    void attempt(Step&& step) {
        try {
            step();
            commit();
        } catch (const BadTrace& bad) {
            fail(bad.what());
        } catch (const Unreadable& unreadable) {
            leave_images(unreadable.address);
        }
    }

    /// Valid until the next call.
    const CodeBlock& block_at(Address address) {
        const CodeBlock& block = peek_block(address);
        if (block.count == 0) [[unlikely]] {
            throw Unreadable{address};
        }
        return block;
    }
    const CodeBlock& peek_block(Address address) { return surroundings_.blocks.at(code_, address); }

    void retire(const CodeBlock& block, bool taken) {
        add({where_, block.start, block.end(), block.count, block.branch, taken, range_offset_, block.short_mask,
             set_});
    }
    /// Only its first instructions, which must be fewer than all.
    void retire_part(const CodeBlock& block, std::uint32_t count);

    /// Makes the ranges that follow count as given by an earlier message.
    void attribute_to(std::uint64_t offset) { range_offset_ = offset; }
    /// Tells the visitor. The code stays as it is until the message has been followed.
    void set_time(std::uint64_t timestamp);
    std::uint64_t time() const { return timestamp_.value_or(0); }
    void set_context(std::uint64_t context);
    /// A sync that may be the tail of another message comes with its address, and is believed if there is code at that.
    void begin_at_sync(std::optional<Address> doubtful = {});
    void trap(TrapType type, Address return_address, bool at_branch_target);
    void stop();
    /// For a return to a call that ran where no image has code.
    void go_astray();
    void overflow();
    /// For a message that needs a sync before it, and has none.
    void skip_unsynced();

    /// What the encoder means by an address, of which it sends only some bits.
    Address widened(std::uint64_t sent) const {
        const unsigned unsent_bits = 64 - options().address_bits;
        const std::uint64_t at_top = sent << unsent_bits;
        return Address{options().is_rv32
                           ? at_top >> unsent_bits
                           : static_cast<std::uint64_t>(static_cast<std::int64_t>(at_top) >> unsent_bits)};
    }

    State state() const { return state_; }
    void set_state(State state) { state_ = state; }
    const StreamOptions& options() const { return surroundings_.options; }
    bool is_alone() const { return surroundings_.alone; }

private:
    void add(const InstructionRange& range) {
        surroundings_.ranges[waiting_] = range;
        if (++waiting_ == surroundings_.ranges.size()) [[unlikely]] {
            commit();
        }
    }
    void commit();
    void enter(TaskId task);
    void fail(const std::string& what);
    void leave_images(Address address);
    bool drop_false_sync();

    Surroundings& surroundings_;
    Where where_;
    InstructionSet set_;
    Code code_;
    State state_ = State::Unsynced;
    std::optional<Discontinuity> due_ = Discontinuity::NewBuffer;
    std::optional<std::uint64_t> timestamp_;
    std::uint64_t message_offset_ = 0;
    std::uint64_t range_offset_ = 0;
    std::size_t waiting_ = 0;
    bool lists_packets_;
    std::optional<Address> in_doubt_;  ///< Of a sync that may be none, and that nothing has yet borne out.
    bool strayed_ = false;             ///< No instruction has decoded since the trace left the images.
};

}  // namespace tracefab::decode
