#include "decode/riscv/hart_decoder.hpp"

#include <fmt/core.h>

#include <utility>

#include "decode/riscv/rv32.hpp"

namespace tracefab::decode {

void Surroundings::report(std::optional<CpuId> cpu, std::uint64_t offset, const std::string& what) {
    has_erred = true;
    visitor.error(fmt::format("{}byte {}: {}", cpu && !alone ? fmt::format("CPU {}, ", raw(*cpu)) : "", offset, what));
}

HartDecoder::HartDecoder(CpuId cpu, Surroundings& surroundings)
    : surroundings_(surroundings),
      where_{cpu},
      set_(surroundings.options.is_rv32 ? InstructionSet::Rv32 : InstructionSet::Rv64),
      lists_packets_(surroundings.visitor.wants_packets()) {
    set_context(0);
}

void HartDecoder::take(const RiscvMessage& message) {
    if (due_) [[unlikely]] {
        surroundings_.visitor.discontinuity(where_, *std::exchange(due_, std::nullopt));
    }
    message_offset_ = range_offset_ = message.offset;
    if (lists_packets_) [[unlikely]] {
        try {
            surroundings_.visitor.packet(where_.cpu, message.offset, fields_of(message));
        } catch (const BadTrace& bad) {
            surroundings_.report(where_.cpu, message.offset, bad.what());
        }
        return;
    }
    attempt([&] { follow(message); });
    if (timestamp_ && *timestamp_ >= code_.good_until) [[unlikely]] {
        enter(where_.task);
    }
}

void HartDecoder::interrupt(Discontinuity cause) {
    attempt([this] { settle(); });
    state_ = State::Unsynced;
    in_doubt_.reset();
    due_ = cause;
    timestamp_.reset();
    set_context(0);
}

void HartDecoder::retire_part(const CodeBlock& block, std::uint32_t count) {
    if (count != 0) {
        add({where_, block.start, block.address_of(count), count, BranchKind::None, false, range_offset_,
             block.short_mask & ((std::uint64_t{1} << count) - 1), set_});
    }
}

void HartDecoder::commit() {
    const std::size_t count = std::exchange(waiting_, 0);
    if (count != 0) {
        in_doubt_.reset();
        strayed_ = false;
    }
    for (std::size_t index = 0; index < count; ++index) {
        const InstructionRange& range = surroundings_.ranges[index];
        surroundings_.visitor.instructions(range);
        if (range.last == BranchKind::TrapReturn) [[unlikely]] {
            surroundings_.visitor.exception_return(where_);
        }
    }
}

void HartDecoder::set_time(std::uint64_t timestamp) {
    if (!timestamp_ || timestamp < *timestamp_) {
        code_.good_until = 0;
    }
    timestamp_ = timestamp;
    surroundings_.visitor.timestamp(where_, timestamp);
}

void HartDecoder::set_context(std::uint64_t context) {
    commit();
    // A kernel that does not write the PID to scontext leaves it at zero.
    const TaskId task = context != 0 ? TaskId{static_cast<std::uint32_t>(context)} : surroundings_.default_task;
    enter(options().task.value_or(task));
}

void HartDecoder::enter(TaskId task) {
    where_.task = task;
    code_ = surroundings_.code_of({where_.cpu, task, timestamp_});
    code_.isa = options().is_rv32 ? &rv32::isa : &rv64::isa;
    surroundings_.visitor.code_in_use(where_.cpu, code_);
}

void HartDecoder::begin_at_sync(std::optional<Address> doubtful) {
    commit();
    if (!tracing()) {
        surroundings_.visitor.discontinuity(where_, Discontinuity::TraceOn);
    }
    state_ = State::Following;
    in_doubt_ = doubtful;
    ++surroundings_.syncs;
}

void HartDecoder::trap(TrapType type, Address return_address, bool at_branch_target) {
    commit();
    surroundings_.visitor.exception({where_, raw(type), return_address, at_branch_target});
}

void HartDecoder::stop() {
    state_ = State::Stopped;
    surroundings_.syncs += options().partial ? 0 : 1;
}

void HartDecoder::go_astray() {
    commit();
    state_ = State::Astray;
    surroundings_.visitor.discontinuity(where_, Discontinuity::LostSync);
}

void HartDecoder::overflow() {
    commit();
    surroundings_.visitor.discontinuity(where_, Discontinuity::Overflow);
    stop();
}

void HartDecoder::skip_unsynced() {
    if (state_ == State::Stopped) {
        throw BadTrace("tracing had stopped, and it resumes without a sync");
    }
    if (surroundings_.minds_unsynced()) {
        throw BadTrace("no sync comes before this message; the start of the trace is cut off");
    }
}

void HartDecoder::fail(const std::string& what) {
    waiting_ = 0;
    if (drop_false_sync()) {
        return;
    }
    const bool was_synced = std::exchange(state_, State::Unsynced) != State::Unsynced;
    if (was_synced || !surroundings_.has_erred) {
        surroundings_.report(where_.cpu, message_offset_, what);
    }
    if (was_synced) {
        surroundings_.visitor.discontinuity(where_, Discontinuity::LostSync);
    }
}

bool HartDecoder::drop_false_sync() {
    const std::optional<Address> address = std::exchange(in_doubt_, std::nullopt);
    if (!address || peek_block(*address).count != 0) {
        return false;
    }
    state_ = State::Unsynced;
    --surroundings_.syncs;
    return true;
}

void HartDecoder::leave_images(Address address) {
    if (drop_false_sync()) {
        return;
    }
    commit();
    state_ = State::Astray;
    if (std::exchange(strayed_, true)) {
        return;
    }
    surroundings_.visitor.unreadable(where_, address);
    if (surroundings_.alone) {
        surroundings_.report(where_.cpu, message_offset_,
                             fmt::format("the trace leads to {:#x}, where no image has code", raw(address)));
    }
}

}  // namespace tracefab::decode
