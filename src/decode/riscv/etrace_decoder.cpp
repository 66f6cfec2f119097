#include "decode/riscv/etrace_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tracefab::decode {
namespace {

using PacketKind = ETracePacket::Kind;

/// E-Trace has no count, so nothing else would end a walk into a loop that has no conditional branch.
constexpr std::uint32_t most_blocks_in_walk = 1U << 20U;

TrapType trap_type_of(const ETracePacket& packet) {
    if (packet.interrupt) {
        return TrapType::Irq;
    }
    constexpr std::uint32_t fetch_causes = mask_of(Field{0, 2}, Field{12});
    constexpr std::uint32_t load_and_store_causes = mask_of(Field{4, 4}, Field{13}, Field{15});
    constexpr std::uint32_t ecall_causes = Field{8, 4}.mask();
    const Field cause{packet.cause};
    if (cause.is_set(ecall_causes)) {
        return TrapType::Call;
    }
    if (cause.is_set(fetch_causes)) {
        return TrapType::InstructionFault;
    }
    return cause.is_set(load_and_store_causes) ? TrapType::DataFault : TrapType::Trap;
}

bool starts_with_branch(const CodeBlock& block) {
    return block.count == 1 && block.branch == BranchKind::Conditional;
}

}  // namespace

ETraceDecoder::ETraceDecoder(CpuId cpu, const riscv::TraceSettings& settings, Surroundings& surroundings)
    : HartDecoder(cpu, surroundings),
      settings_(settings),
      implicit_return_(settings.implicit_return),
      full_address_(settings.full_address),
      returns_(settings.return_stack_bits) {}

std::string ETraceDecoder::fields_of(const RiscvMessage& message) const {
    return describe(read_etrace(message.bytes, settings_, options().address_bits));
}

void ETraceDecoder::follow(const RiscvMessage& message) {
    const ETracePacket packet = read_etrace(message.bytes, settings_, options().address_bits);
    if (packet.timestamp) {
        follow_time(*packet.timestamp);
    }
    if (in_unknown_mode_ && packet.kind != PacketKind::Support) {
        return;
    }
    if (packet.has_surplus) {
        throw BadTrace("the packet has more fields than are known, or wider ones");
    }
    if (packet.kind == PacketKind::Address || packet.kind == PacketKind::FullMap) {
        last_offset_ = message.offset;
        tracing() ? follow_branches(packet) : skip_unsynced();
        return;
    }
    attribute_to(last_offset_);
    switch (packet.kind) {
        case PacketKind::Support: follow_support(packet); break;
        case PacketKind::Context: follow_context(packet); break;
        case PacketKind::Extension:
            throw BadTrace("a packet of format 0, for branch prediction or a jump target cache, is not supported");
        default:
            last_offset_ = message.offset;
            follow_sync(packet);
            attribute_to(message.offset);
    }
}

void ETraceDecoder::follow_time(std::uint64_t timestamp) {
    // A field that is narrower than the time is taken to have wrapped at most once.
    const unsigned unsent_bits = 64 - 8 * settings_.timestamp_bytes;
    set_time(time() + ((timestamp - time()) << unsent_bits >> unsent_bits));
}

void ETraceDecoder::follow_support(const ETracePacket& packet) {
    if (packet.ends_tracing()) {
        attempt([&] {
            if (packet.status == ETracePacket::Status::EndedAtJumpTarget && state() == State::Following) {
                walk_to_second_visit();
            }
            retire_held();
        });
        packet.status == ETracePacket::Status::PacketsLost ? overflow() : stop();
    }
    implicit_return_ = settings_.implicit_return || etrace_option::implicit_return.is_set(packet.options);
    full_address_ = settings_.full_address || etrace_option::full_address.is_set(packet.options);
    in_unknown_mode_ = packet.encoder_mode != 0 || etrace_option::implicit_exception.is_set(packet.options);
    if (in_unknown_mode_) {
        throw BadTrace(packet.encoder_mode != 0 ? "encoder_mode 1 is unknown"
                                                : "implicit exceptions are not supported");
    }
}

void ETraceDecoder::follow_context(const ETracePacket& packet) {
    if (state() == State::Following) {
        const CodeBlock& block = block_at(block_);
        const std::uint32_t count = std::min<std::uint32_t>(retired_, block.count - 1);
        retire_part(block, count);
        block_ = block.address_of(count);
        retired_ -= count;
    }
    set_context(packet.context);
}

void ETraceDecoder::follow_sync(ETracePacket packet) {
    packet.address = raw(widened(packet.address));
    if (options().infer_low_bits && !std::exchange(knows_low_bits_, true) && full_address_) {
        const Address unshifted{packet.address >> settings_.dropped_low_bits};
        if (peek_block(Address{packet.address}).count == 0 && peek_block(unshifted).count != 0) {
            settings_.dropped_low_bits = 0;
            packet.address = raw(unshifted);
        }
    }
    const Address address{packet.address};
    if (packet.kind == PacketKind::Trap) {
        attempt([&] { follow_trap(packet); });
    } else if (state() == State::Following) {
        attempt([&] {
            if (!walk({packet.privilege == privilege_ ? Goal::Kind::Sync : Goal::Kind::PrivilegeChange, address})) {
                retire_part(block_at(block_), retired_ - 1);
            }
        });
    }
    begin_at_sync();
    set_context(packet.context);
    privilege_ = packet.privilege;
    reported_ = address;
    returns_.clear();
    if (packet.kind == PacketKind::Trap && !packet.at_handler) {
        set_state(State::Astray);
    } else {
        stand_at(address, packet.map != 0);
    }
}

void ETraceDecoder::follow_trap(const ETracePacket& packet) {
    const CodeBlock held = state() == State::Following ? block_at(block_) : CodeBlock{};
    const std::optional<Address> next = retire_held();
    const bool at_target = held.count != 0 && retired_ >= held.count && next != held.end();
    begin_at_sync();
    trap(trap_type_of(packet), next.value_or(Address{packet.at_handler ? 0 : packet.address}), at_target);
}

void ETraceDecoder::stand_at(Address address, std::optional<bool> not_taken) {
    const bool is_branch = starts_with_branch(block_at(address));
    if (is_branch && !not_taken) {
        return;
    }
    set_state(State::Following);
    block_ = address;
    retired_ = 1;
    branches_ = is_branch ? 1 : 0;
    map_ = is_branch && *not_taken ? 1 : 0;
    revisit_.reset();
}

void ETraceDecoder::follow_branches(const ETracePacket& packet) {
    if (packet.irdepth && !implicit_return_) {
        throw BadTrace("the packet has irreport, but nothing has said that returns are implicit");
    }
    Goal goal;
    if (packet.kind == PacketKind::Address) {
        reported_ = widened(full_address_ ? packet.address : raw(reported_) + packet.address);
        goal = {packet.updiscon ? Goal::Kind::JumpTarget : Goal::Kind::Reported, reported_, packet.irdepth};
    }
    if (state() == State::Following) {
        attempt([&] {
            walk_to_second_visit();
            map_ |= std::uint64_t{packet.map} << branches_;
            branches_ += packet.branches;
            if (!walk(goal) && goal.kind == Goal::Kind::Reported && !packet.notify) {
                revisit_ = goal;
            }
        });
    }
    if (state() == State::Astray) {
        resume_at(packet);
    }
}

void ETraceDecoder::resume_at(const ETracePacket& packet) {
    // Without the encoder's stack, there is no telling which returns it has left out.
    if (packet.kind == PacketKind::Address && !implicit_return_) {
        stand_at(reported_,
                 packet.branches != 0 ? std::optional(Field{packet.branches - 1}.is_set(packet.map)) : std::nullopt);
    }
}

void ETraceDecoder::walk_to_second_visit() {
    if (std::optional<Goal> goal = std::exchange(revisit_, std::nullopt)) {
        goal->kind = Goal::Kind::JumpTarget;
        walk(*goal);
    }
}

/// True if it got there by a jump that the program does not explain.
bool ETraceDecoder::walk(const Goal& goal) {
    for (std::uint32_t steps = 0; steps < most_blocks_in_walk; ++steps) {
        const CodeBlock block = block_at(block_);
        if (reaches(block, goal)) {
            return false;
        }
        const std::optional<Address> next = pass(block, goal);
        block_ = next.value_or(goal.address);
        retired_ = next ? 0 : 1;
        if (next) {
            continue;
        }
        const auto jump = [&block] { return raw(block.address_of(block.count - 1)); };
        if (goal.kind == Goal::Kind::LastBranch) {
            throw BadTrace(fmt::format("the trace runs past the jump at {:#x} without giving its target", jump()));
        }
        if (!only_own_branch_left(goal)) {
            throw BadTrace(fmt::format("the branch map does not end at the jump at {:#x}", jump()));
        }
        return true;
    }
    throw BadTrace(fmt::format("the trace leads into an endless loop at {:#x}", raw(block_)));
}

inline bool ETraceDecoder::reaches(const CodeBlock& block, const Goal& goal) {
    if (branches_ > 1 || goal.kind == Goal::Kind::JumpTarget || goal.kind == Goal::Kind::PrivilegeChange) {
        return false;
    }
    const bool conditional = block.branch == BranchKind::Conditional;
    if (goal.kind == Goal::Kind::LastBranch) {
        retired_ = conditional ? block.count : retired_;
        return conditional;
    }
    if (goal.address - block.start >= block.size || (goal.depth && *goal.depth != returns_.depth())) {
        return false;
    }
    const std::optional<std::uint32_t> index = block.index_of(goal.address);
    if (!index || *index < retired_) {
        return false;
    }
    const bool has_own_branch = goal.kind == Goal::Kind::Reported && conditional && *index + 1 == block.count;
    if (branches_ != (has_own_branch ? 1 : 0)) {
        return false;
    }
    retired_ = *index + 1;
    return true;
}

/// Retires the block. Gives the next, unless only a packet can.
inline std::optional<Address> ETraceDecoder::pass(const CodeBlock& block, const Goal& goal) {
    if (block.branch == BranchKind::Conditional) {
        if (branches_ == 0) {
            throw BadTrace(
                fmt::format("the branch map lacks the branch at {:#x}", raw(block.address_of(block.count - 1))));
        }
        const bool taken = (std::exchange(map_, map_ >> 1U) & 1U) == 0;
        --branches_;
        retire(block, taken);
        return taken ? block.target : block.end();
    }
    retire(block, block.branch != BranchKind::None);
    switch (block.branch) {
        case BranchKind::None:
        case BranchKind::Barrier: return block.end();
        case BranchKind::Call: returns_.push(block.end()); return block.target;
        case BranchKind::Jump: return block.target;
        case BranchKind::Swap: returns_.pop(); [[fallthrough]];
        case BranchKind::IndirectCall: returns_.push(block.end()); return std::nullopt;
        case BranchKind::Return: return return_is_implicit(goal) ? returns_.pop() : std::nullopt;
        default: return std::nullopt;
    }
}

bool ETraceDecoder::return_is_implicit(const Goal& goal) {
    // Of the returns at the reported depth, the one that failed has no branch after it, and was to go elsewhere.
    return implicit_return_ &&
           (goal.depth != returns_.depth() || returns_.top() == goal.address || !only_own_branch_left(goal));
}

bool ETraceDecoder::only_own_branch_left(const Goal& goal) {
    if (goal.kind == Goal::Kind::Sync || goal.kind == Goal::Kind::PrivilegeChange) {
        return branches_ == 0;
    }
    // Where there is no code, the next step says so.
    const CodeBlock& block = peek_block(goal.address);
    return block.count == 0 ? branches_ <= 1 : branches_ == (starts_with_branch(block) ? 1 : 0);
}

/// Gives the next instruction's address, if it is known.
std::optional<Address> ETraceDecoder::retire_held() {
    if (state() != State::Following) {
        return std::nullopt;
    }
    const CodeBlock block = block_at(block_);
    set_state(State::Astray);
    if (retired_ >= block.count) {
        return pass(block, {});
    }
    retire_part(block, retired_);
    return block.address_of(retired_);
}

}  // namespace tracefab::decode
