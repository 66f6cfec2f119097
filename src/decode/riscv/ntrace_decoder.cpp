#include "decode/riscv/ntrace_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace tracefab::decode {
namespace {

using MessageCode = NTraceMessage::Code;

constexpr std::uint64_t half_word = 2;
/// The format allows 2^40, which would take hours to follow.
constexpr std::uint64_t most_repeated_half_words = std::uint64_t{1} << 30U;

bool is_direct(MessageCode code) {
    return code == MessageCode::DirectBranch || code == MessageCode::DirectBranchSync;
}

bool is_vendors(MessageCode code) {
    constexpr unsigned first_vendor_code = 56;
    constexpr unsigned last_vendor_code = 62;
    return raw(code) >= first_vendor_code && raw(code) <= last_vendor_code;
}

/// Nexus's messages for debug status, device ID, data trace, data acquisition and watchpoints.
bool is_beside_the_flow(MessageCode code) {
    constexpr std::array<std::uint8_t, 8> codes{0, 1, 5, 6, 7, 13, 14, 15};
    return std::ranges::count(codes, raw(code)) != 0;
}

/// SiFive's encoders can be set to report these too.
bool is_direct_jump(BranchKind kind) {
    return kind == BranchKind::Jump || kind == BranchKind::Call;
}

bool is_indirect(BranchKind kind) {
    using enum BranchKind;
    return kind == IndirectJump || kind == IndirectCall || kind == Return || kind == TrapReturn || kind == Swap;
}

}  // namespace

NTraceDecoder::History::History(std::optional<std::uint32_t> field)
    : bits(field.value_or(1)), left(static_cast<unsigned>(std::bit_width(bits)) - 1) {}

std::string NTraceDecoder::fields_of(const RiscvMessage& message) const {
    return describe(read_ntrace(message.bytes, settings_));
}

void NTraceDecoder::follow(const RiscvMessage& raw_message) {
    const NTraceMessage message = read_ntrace(raw_message.bytes, settings_);
    const std::uint64_t offset_before = std::exchange(last_offset_, raw_message.offset);
    if (options().is_sifive && !tracing() && message.is_sifive_sample()) {
        return;
    }
    if (is_sync(message.code)) {
        if (message.timestamp) {
            follow_time(*message.timestamp, true);
        }
        attribute_to(offset_before);
        follow_sync(message, raw_message.doubtful);
        return;
    }
    if (message.timestamp && tracing()) {
        follow_time(*message.timestamp, false);
    }
    switch (message.code) {
        case MessageCode::Error:
            if (message.tells_of_loss()) {
                overflow();
            } else if (tracing()) {
                throw BadTrace(fmt::format("the encoder reports an error of unknown ETYPE {}", message.reason));
            }
            break;
        case MessageCode::Ownership:
            if (const auto context = message.supervisor_context(); context && state() != State::Unsynced) {
                set_context(*context);
            }
            break;
        case MessageCode::ProgTraceCorrelation:
            if (state() == State::Following) {
                attempt([&] { walk_count(message); });
            } else if (!tracing() && message.count != 0) {
                skip_unsynced();
            }
            stop();
            break;
        case MessageCode::DirectBranch:
        case MessageCode::IndirectBranch:
        case MessageCode::IndirectBranchHist:
        case MessageCode::ResourceFull:
        case MessageCode::RepeatBranch: tracing() ? follow_in_sync(message) : skip_unsynced(); break;
        default: follow_unknown(raw_message.bytes);
    }
}

void NTraceDecoder::follow_time(std::uint64_t field, bool is_absolute) {
    if (!is_absolute && !options().is_sifive) {
        set_time(time() + field);
        return;
    }
    const std::uint64_t counter = is_absolute ? field : time() ^ field;
    const unsigned unsent_bits = 64 - options().timestamp_bits;
    set_time(time() + ((counter - time()) << unsent_bits >> unsent_bits));
}

bool NTraceDecoder::follow_aside(ByteView message) {
    const std::optional<SifiveAside> aside = read_sifive_aside(message, settings_);
    if (!aside || !tracing()) {
        return aside.has_value();
    }
    if (aside->timestamp) {
        follow_time(*aside->timestamp, aside->is_sync);
    }
    if (aside->address) {
        reference_ = widened(*aside->address ^ (aside->is_sync ? 0 : raw(reference_)));
    }
    return aside->is_understood;
}

void NTraceDecoder::follow_unknown(ByteView message) {
    const MessageCode code = ntrace_code(message);
    if (options().is_sifive && follow_aside(message)) {
        return;
    }
    if (tracing() && !is_beside_the_flow(code) && !options().skip_unknown) {
        throw BadTrace(fmt::format("TCODE {} is {}, and may bear on the path{}", raw(code),
                                   is_vendors(code) ? "a vendor's" : "reserved",
                                   is_alone() ? "; if it does not, add --skip-unknown" : ""));
    }
    // Before the first sync, a reserved TCODE is far more likely the tail of another message.
    if (state() == State::Unsynced && !is_vendors(code)) {
        skip_unsynced();
    }
}

void NTraceDecoder::follow_in_sync(const NTraceMessage& message) {
    if (message.code == MessageCode::ResourceFull) {
        follow_resource(message);
    } else if (message.code == MessageCode::RepeatBranch) {
        repeat_branch(message.repeats);
    } else {
        reference_ = widened(raw(reference_) ^ message.address);
        last_branch_ = message;
        follow_branch(message, reference_);
    }
}

void NTraceDecoder::follow_sync(const NTraceMessage& message, bool doubtful) {
    const Address target = widened(message.address);
    if (message.follows_overflow() && tracing()) {
        overflow();
    } else if (message.starts_tracing() && message.branch_type == NTraceMessage::BranchType::Jump) {
        stop();
    } else if (tracing()) {
        follow_branch(message, target);
    }
    has_history_ = (has_history_ && tracing()) || message.history;
    begin_at_sync(doubtful ? std::optional(target) : std::nullopt);
    pc_ = reference_ = target;
    counted_ = walked_ = 0;
    returns_.clear();
    knows_calls_ = true;
    last_branch_.reset();
}

void NTraceDecoder::follow_branch(const NTraceMessage& message, Address target) {
    if (state() == State::Following) {
        attempt([&] {
            const Ending ending = walk_count(message);
            if (state() == State::Following) {
                check_arrival(message, target, ending);
            }
        });
    }
    if (message.code != MessageCode::DirectBranch && tracing()) {
        resume_at(target);
    }
}

void NTraceDecoder::check_arrival(const NTraceMessage& message, Address target, Ending ending) {
    using enum NTraceMessage::BranchType;
    if (message.branch_type != Jump) {
        const bool call = ending.target_known && peek_block(pc_).starts_with_ecall;
        const TrapType synchronous = call ? TrapType::Call : TrapType::Trap;
        trap(message.branch_type == Interrupt ? TrapType::Irq : synchronous, ending.target_known ? pc_ : Address{},
             ending.taken);
    } else if (is_direct(message.code) && ending.kind != BranchKind::Conditional &&
               !(options().is_sifive && is_direct_jump(ending.kind))) {
        throw BadTrace(fmt::format("I-CNT ends before {:#x}, and not at a conditional branch", raw(pc_)));
    } else if (message.code == MessageCode::DirectBranch || is_indirect(ending.kind)) {
        return;
    } else if (!is_sync(message.code)) {
        throw BadTrace(fmt::format("I-CNT ends before {:#x}, and not at an indirect jump", raw(pc_)));
    } else if (pc_ != target) {
        throw BadTrace(
            fmt::format("the sync is at {:#x}, but the trace before it leads to {:#x}", raw(target), raw(pc_)));
    }
}

void NTraceDecoder::resume_at(Address address) {
    if (state() == State::Astray) {
        set_state(State::Following);
        counted_ = walked_ = 0;
        returns_.clear();
        knows_calls_ = false;
    }
    pc_ = address;
}

void NTraceDecoder::follow_resource(const NTraceMessage& message) {
    if (!message.has_known_resource()) {
        throw BadTrace(fmt::format("ResourceFull has the unknown RCODE {}", message.reason));
    }
    counted_ += message.count;
    const History history(message.history);
    has_history_ |= message.history.has_value();
    for (std::uint32_t round = 0; round < message.repeats && history.left != 0 && state() == State::Following;
         ++round) {
        walk_history(history);
    }
}

void NTraceDecoder::repeat_branch(std::uint32_t repeats) {
    if (!last_branch_) {
        throw BadTrace("RepeatBranch has no branch message to repeat");
    }
    if (std::uint64_t{repeats} * last_branch_->count > most_repeated_half_words) {
        throw BadTrace(fmt::format("RepeatBranch stands for more than {} half-words", most_repeated_half_words));
    }
    for (std::uint32_t round = 0; round < repeats && tracing(); ++round) {
        const bool was_astray = state() == State::Astray;
        follow_branch(*last_branch_, reference_);
        if (was_astray && state() == State::Astray) {
            break;
        }
    }
}

NTraceDecoder::Ending NTraceDecoder::walk_count(const NTraceMessage& message) {
    const std::uint64_t total = std::exchange(counted_, 0) + message.count;
    if (total < walked_) {
        throw BadTrace("I-CNT is less than the branch history before it has covered");
    }
    History history(message.history);
    has_history_ |= message.history.has_value();
    Ending ending;
    for (std::uint64_t left = (total - std::exchange(walked_, 0)) * half_word; left != 0;) {
        const CodeBlock& block = block_at(pc_);
        if (left < block.size) {
            pc_ = pc_ + left;
            const std::optional<std::uint32_t> count = block.index_of(pc_);
            if (!count) {
                throw BadTrace(fmt::format("I-CNT ends at {:#x}, in the middle of an instruction", raw(pc_)));
            }
            retire_part(block, *count);
            ending = {};
            break;
        }
        left -= block.size;
        bool taken = block.branch != BranchKind::None;
        if (block.branch == BranchKind::Conditional && history.left != 0) {
            taken = history.take();
        } else if (block.branch == BranchKind::Conditional) {
            taken = left == 0 && is_direct(message.code);
            if (has_history_ && !taken) {
                throw BadTrace(fmt::format("HIST lacks the branch at {:#x}", raw(block.address_of(block.count - 1))));
            }
        }
        ending = {block.branch, taken, pass(block, taken)};
        if (!ending.target_known && left != 0) {
            lose_way(block);
            return ending;
        }
    }
    if (history.left != 0) {
        throw BadTrace("HIST has more branches than the instructions that I-CNT counts");
    }
    return ending;
}

/// SiFive's buffers end anywhere, so the last counts are followed as far as no branch needs a history.
void NTraceDecoder::settle() {
    if (!options().is_sifive || state() != State::Following || counted_ <= walked_) {
        return;
    }
    for (std::uint64_t left = (std::exchange(counted_, 0) - std::exchange(walked_, 0)) * half_word; left != 0;) {
        const CodeBlock& block = block_at(pc_);
        if (left < block.size) {
            retire_part(block, block.index_of(pc_ + left).value_or(0));
            return;
        }
        if (block.branch == BranchKind::Conditional) {
            retire_part(block, block.count - 1U);
            return;
        }
        left = pass(block, block.branch != BranchKind::None) ? left - block.size : 0;
    }
}

void NTraceDecoder::walk_history(History history) {
    // An encoder must send its count before that overflows, which also ends a loop that has no conditional branch.
    const std::uint64_t limit = counted_ + (std::uint64_t{1} << NTraceMessage::count_bits);
    while (history.left != 0) {
        const CodeBlock& block = block_at(pc_);
        walked_ += block.size / half_word;
        if (walked_ > limit) {
            throw BadTrace("the branch history covers more instructions than I-CNT can count");
        }
        if (!pass(block, block.branch == BranchKind::Conditional ? history.take() : block.branch != BranchKind::None)) {
            lose_way(block);
            return;
        }
    }
}

/// Retires the block and moves on. False if only a message can say where to.
inline bool NTraceDecoder::pass(const CodeBlock& block, bool taken) {
    retire(block, taken);
    pc_ = block.end();
    switch (block.branch) {
        case BranchKind::None:
        case BranchKind::Wait:
        case BranchKind::Barrier: return true;
        case BranchKind::Call: returns_.push(block.end()); [[fallthrough]];
        case BranchKind::Jump:
        case BranchKind::Conditional: pc_ = taken ? block.target : pc_; return true;
        case BranchKind::IndirectCall: returns_.push(block.end()); return false;
        case BranchKind::Return:
        case BranchKind::Swap: {
            const std::optional<Address> predicted = returns_.pop();
            if (block.branch == BranchKind::Swap) {
                returns_.push(block.end());
            }
            pc_ = predicted.value_or(pc_);
            return predicted && settings_.implicit_return;
        }
        case BranchKind::IndirectJump:
        case BranchKind::TrapReturn: break;
    }
    return false;
}

/// For a jump in the middle of a count, whose target is unknown.
void NTraceDecoder::lose_way(const CodeBlock& block) {
    const bool returns = block.branch == BranchKind::Return || block.branch == BranchKind::Swap;
    if (knows_calls_ || !returns || !settings_.implicit_return) {
        throw BadTrace(fmt::format("the trace runs past the jump at {:#x} without giving its target",
                                   raw(block.address_of(block.count - 1))));
    }
    go_astray();
}

}  // namespace tracefab::decode
