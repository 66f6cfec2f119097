// What decoding finds in trace.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "files/trace_source.hpp"
#include "host/input_error.hpp"
#include "tracefab/formats/execution.hpp"
#include "tracefab/formats/stp/message.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::decode {

struct Code;

/// The task where neither the trace nor its file names one. It prints as -1, as in perf.
inline constexpr TaskId unknown_task{0xFFFFFFFF};

struct Where {
    CpuId cpu{};
    TaskId task = unknown_task;

    bool operator==(const Where&) const = default;
};

enum class InstructionSet : std::uint8_t { A64, A32, T32, Rv64, Rv32 };

/// Instructions that ran at consecutive addresses.
struct InstructionRange {
    Where where;
    Address start{};
    Address end{};  ///< Just past the last.
    std::uint32_t count = 0;
    BranchKind last = BranchKind::None;
    bool taken = false;  ///< As in Block.
    /// Where the packet that gave the range begins among its source's bytes, counted from the start of the buffer.
    /// Barriers, and bytes whose source is unknown, do not count. Harts that share a stream share its offsets. What a
    /// RISC-V sync says of the instructions before itself has the offset of the hart's message before that.
    std::uint64_t offset = 0;
    std::uint64_t short_mask = 0;  ///< As in Block.
    /// In A32 and T32 any kind of branch may have a condition, and so not be taken. Code::isa says A64 for both.
    InstructionSet set = InstructionSet::A64;

    Address address_of(std::uint32_t index) const {
        return Block{.start = start, .short_mask = short_mask}.address_of(index);
    }

    /// Compares what ran, and not where the trace says so.
    bool operator==(const InstructionRange& other) const {
        return where == other.where && start == other.start && end == other.end && count == other.count &&
               last == other.last && taken == other.taken && short_mask == other.short_mask;
    }
};

struct Exception {
    Where where;
    std::uint32_t type = 0;         ///< As ETMv4 numbers them. A RISC-V trap gets the nearest.
    Address return_address{};       ///< The first instruction that did not retire. Zero if the trace does not tell.
    bool at_branch_target = false;  ///< No instruction had run since a branch to `return_address`.

    bool operator==(const Exception&) const = default;
};

/// Why a CPU's next instruction need not follow from its last.
enum class Discontinuity : std::uint8_t {
    NewBuffer,  ///< Its first bytes in a stream, a snapshot or an AUX record.
    TraceOn,    ///< Tracing starts, or resumes after a filter or an overflow.
    Overflow,   ///< The tracer dropped trace.
    LostSync,   ///< Bytes are missing or damaged: a barrier, a Discard packet or a decoding error.
};

/// Whether instructions are known to be missing.
constexpr bool is_gap(Discontinuity cause) {
    return cause == Discontinuity::Overflow || cause == Discontinuity::LostSync;
}

/// Instructions that the trace counts but does not show, as a Q element may.
struct UnknownPath {
    Where where;
    Address start{};
    Address next{};  ///< Where execution goes on.
    std::uint32_t count = 0;
};

/// What a core does with a memory transaction. The instructions of one that fails have run, but to no effect.
enum class Transaction : std::uint8_t { Start, Commit, Failure };

/// Offsets among one tracer's bytes in a buffer.
struct WantedBytes {
    std::uint64_t first = 0;
    std::uint64_t end = UINT64_MAX;
};

/// Receives each CPU's events in the order in which they happened. It may throw, which ends the decoding.
class TraceVisitor {
public:
    virtual ~TraceVisitor() = default;

    /// Comes before any trace for each task that perf.data saw being made, in that order.
    virtual void task_forked(TaskId /*parent*/, TaskId /*child*/, bool /*is_thread*/) {}
    /// Comes before any trace for each file that perf.data or a snapshot names, and that is not there.
    virtual void image_missing(const std::string& /*path*/) {}
    /// Comes before any trace if a file is cut off or damaged, but has a part that is intact. If it returns, that part
    /// is decoded.
    virtual void file_broken(const InputError& error) { throw InputError(error); }
    /// Comes before each AUX record that is not empty, and before each of a snapshot's buffers.
    virtual void next_buffer() {}
    /// After that, if the buffer is from the ring of one thread, which follows it from CPU to CPU.
    virtual void buffer_of_thread(TaskId /*thread*/) {}
    /// After that, these may spare the decoder work: all of an AUX record, or some of an ETM's bytes in it.
    virtual bool wants_buffer() const { return true; }
    /// The first that end after `offset`. The decoder starts afresh at them.
    virtual WantedBytes next_wanted(CpuId /*cpu*/, std::uint64_t /*offset*/) const { return {}; }
    /// Whether it leaves those two as they are. The trace can then be decoded ahead of it, on other cores.
    virtual bool wants_everything() const { return false; }
    virtual void instructions(const InstructionRange& /*range*/) {}
    virtual void exception(const Exception& /*exception*/) {}
    /// An ETM has sent the address of the next instruction, so that does not rest on a return stack.
    virtual void address_given(Where /*where*/) {}
    virtual void exception_return(Where /*where*/) {}
    virtual void timestamp(Where /*where*/, std::uint64_t /*value*/) {}
    /// None if the counter overflowed. The count that a timestamp packet carries comes just after its timestamp.
    virtual void cycle_count(Where /*where*/, std::optional<Cycle> /*cycles*/) {}
    virtual void discontinuity(Where /*where*/, Discontinuity /*cause*/) {}
    virtual void unknown_path(const UnknownPath& path) { discontinuity(path.where, Discontinuity::LostSync); }
    /// Bytes at the start of a buffer or after a barrier, which no sync precedes. They may be all that there are.
    virtual void unsynced(Where /*where*/, std::uint64_t /*bytes*/) {}
    virtual void transaction(Where /*where*/, Transaction /*step*/) {}
    /// No image holds `address`, so instructions are missing up to the next address in the trace.
    virtual void unreadable(Where /*where*/, Address /*address*/) {}
    /// Trace that cannot be decoded. Decoding goes on where it can.
    virtual void error(const std::string& /*message*/) {}
    /// The code of the CPU's instructions from here on. Its address spaces last until the decoding ends.
    virtual void code_in_use(CpuId /*cpu*/, const Code& /*code*/) {}

    /// If so, it gets the trace of a snapshot's STMs, after all of the CPUs'.
    virtual bool wants_stm_messages() const { return false; }
    /// Its place is among the STM's bytes, as an InstructionRange's is.
    virtual void stm_message(const StmSource& /*stm*/, const stp::PlacedMessage& /*message*/) {}
    /// Messages are missing: of that master, or else of any.
    virtual void stm_gap(const StmSource& /*stm*/, std::optional<stp::Master> /*master*/) {}

    /// If so, it gets the packets of RISC-V trace in place of what they mean.
    virtual bool wants_packets() const { return false; }
    virtual void packet(CpuId /*cpu*/, std::uint64_t /*offset*/, const std::string& /*fields*/) {}

    /// For decode_in_turns(): whether it leaves some ETMv4 packets to another decoder.
    virtual bool takes_turns() const { return false; }
    /// Whether the next `bytes` of them are for this one. Its calls in between are dropped unless the last bytes were.
    virtual bool has_turn_for(std::uint64_t /*bytes*/) { return true; }
};

}  // namespace tracefab::decode
