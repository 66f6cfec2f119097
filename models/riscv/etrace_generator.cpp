#include "tracefab/riscv/etrace_generator.hpp"

#include <utility>

namespace tracefab::etrace {
namespace {

Cause cause_of(TrapKind kind) {
    switch (kind) {
        case TrapKind::SystemCall: return {.code = 8};
        case TrapKind::Interrupt: return {.code = 5, .interrupt = true};
        case TrapKind::InstructionFault: return {.code = 12};
        case TrapKind::DataFault: return {.code = 13};
        case TrapKind::Undefined: break;
    }
    return {.code = 2};
}

}  // namespace

Generator::Generator(const Settings& settings, Packets& out, const riscv::Timebase& timebase, const Progress& progress,
                     std::uint64_t alignment_period)
    : riscv::Generator(settings, out, timebase, progress), alignment_period_(alignment_period) {}

void Generator::flush(Cycle cycle) {
    riscv::Generator::flush(cycle);
    // A buffer may end here, and the next must show where its packets begin.
    align_at_ = 0;
}

void Generator::disable(Cycle cycle) {
    riscv::Generator::disable(cycle);
    if (said_enabled_ && !progress_.lost) {
        send_support(Qualification::NoChange);
    }
}

void Generator::request_sync() {
    riscv::Generator::request_sync();
    align_at_ = 0;
}

[[gnu::flatten]] void Generator::take(const Block& block) {
    const Address last = block.start + riscv::half_words_in(block, block.count - 1) * Block::short_size;
    const auto size_of = [&block](std::uint32_t index) {
        return Block::full_size - (index < Block::mask_bits ? block.short_mask >> index & 1U : 0) * Block::short_size;
    };
    // One instruction at a time while each has a packet, and then all the rest.
    Address address = block.start;
    for (std::uint32_t index = 0; index < block.count; address = address + size_of(index++)) {
        report_ = lead_up_to(address);
        if (report_ == Report::None) {
            count(block.count - index);
            extend_path({address, last});
            held_ = last;
            break;
        }
        if (report_ == Report::Sync) {
            send_sync(address, address == last && block.branch == BranchKind::Conditional && block.taken);
        } else {
            count(1);
        }
        held_ = address;
        exit_ = Exit::FellThrough;
    }
    const Address end = last + size_of(block.count - 1);
    half_words_ += (end - block.start) / Block::short_size;
    follow(block, end);
}

void Generator::follow(const Block& block, Address end) {
    static constexpr auto exits = [] {
        riscv::ByBranchKind<Exit> exit{};
        exit[raw(BranchKind::Conditional)] = exit[raw(BranchKind::Jump)] = exit[raw(BranchKind::Call)] =
            Exit::Inferable;
        exit[raw(BranchKind::IndirectJump)] = exit[raw(BranchKind::IndirectCall)] = Exit::Uninferable;
        exit[raw(BranchKind::Return)] = exit[raw(BranchKind::Swap)] = Exit::Uninferable;
        exit[raw(BranchKind::TrapReturn)] = Exit::TrapReturn;
        return exit;
    }();
    pc_ = block.next;
    exit_ = exits[raw(block.branch)];
    const std::uint32_t conditional = block.branch == BranchKind::Conditional ? 1 : 0;
    path_size_ *= 1 - conditional;
    // A sync packet has its own instruction's outcome.
    if (report_ != Report::Sent) [[likely]] {
        map_.bits |= (conditional & static_cast<std::uint32_t>(!block.taken)) << map_.count;
        map_.count += conditional;
    }
    if (settings_.trace.implicit_return) {
        follow_calls(block.branch, end);
    }
}

void Generator::follow_calls(BranchKind kind, Address end) {
    if (kind == BranchKind::Return && returns_.predicts(pc_)) {
        returns_.pop();
        exit_ = Exit::Inferable;
    } else if (kind == BranchKind::Return && returns_.depth() != 0) {
        // The specification's decoder leaves the stack alone.
        exit_ = Exit::Mispredicted;
    } else if (kind == BranchKind::Swap) {
        returns_.pop();
    }
    if (riscv::links(kind)) {
        returns_.push(end);
    }
}

void Generator::extend_path(Stretch stretch) {
    if (exit_ == Exit::FellThrough && path_size_ != 0) [[unlikely]] {
        path_[path_size_ - 1].last = stretch.last;
    } else {
        path_[path_size_++] = stretch;
    }
}

std::uint32_t Generator::visits_to(Address address) const {
    std::uint32_t visits = 0;
    for (const Stretch& stretch : std::span(path_).first(path_size_)) {
        visits += address >= stretch.first && address <= stretch.last ? 1 : 0;
    }
    return visits;
}

Generator::Report Generator::lead_up_to(Address address) {
    if (!flowing_ || trap_) [[unlikely]] {
        return Report::Sync;
    }
    const Context& context = progress_.context;
    if (context.privilege != announced_.privilege || (context.id != announced_.id && follows_context()) ||
        is_resync_due()) [[unlikely]] {
        lead_up_to_sync();
        return Report::Sync;
    }
    const bool inferable = exit_ <= Exit::Inferable;
    if (report_ == Report::Target) {
        send_held(false);
    } else if (map_.count == BranchMap::capacity) {
        send_full_map();
    } else if (report_ == Report::None &&
               (inferable ? path_size_ == longest_path : exit_ == Exit::Mispredicted || visits_to(address) != 0)) {
        // Without this a decoder would stop at an earlier visit, or blame an earlier return of the same depth.
        send_visits(true);
    }
    if (inferable) {
        return Report::None;
    }
    irdepth_ = exit_ == Exit::Mispredicted ? std::optional(returns_.depth()) : std::nullopt;
    return Report::Target;
}

bool Generator::is_resync_due() const {
    // At the limit, the next packet that has anything to tell is the last before the sync.
    const bool counted_out =
        messages_ >= message_limit_ && (messages_ > message_limit_ || report_ == Report::Target || map_.count != 0);
    return (counted_out || is_timer_due()) && exit_ != Exit::Mispredicted;
}

void Generator::lead_up_to_sync() {
    // A decoder finds its own way to a trap return, if no branch lies before it. It then needs the sync to get there,
    // so not before an alignment sequence, where trace may be cut.
    const bool is_implied = exit_ == Exit::TrapReturn && report_ == Report::None && map_.count == 0 &&
                            progress_.context.privilege != announced_.privilege && !settings_.trace.implicit_return &&
                            !is_alignment_due();
    if (exit_ == Exit::Mispredicted) {
        // A sync has no irreport, so a decoder would follow its stack.
        close();
    } else if (!is_implied) {
        send_held(true);
    }
}

bool Generator::take_trap(TrapKind kind) {
    if (trap_) {
        send_trap_alone(*trap_);
        return false;
    }
    send_held(true);
    if (exit_ <= Exit::Inferable) {
        return false;
    }
    // Nothing else would tell where the jump went.
    send_trap_alone({kind, progress_.context});
    if (exit_ == Exit::Mispredicted) {
        close();
    }
    return true;
}

void Generator::send_close() {
    const bool at_target = report_ == Report::Target;
    send_held(false);
    if (trap_) {
        send_trap_alone(*trap_);
    }
    send_support(at_target ? Qualification::EndedAtTarget : Qualification::Ended);
}

void Generator::send_loss() {
    align_at_ = 0;
    send_support(Qualification::Lost);
}

void Generator::send_held(bool before_format3) {
    if (report_ == Report::Target) {
        send_address({.updiscon = before_format3, .irdepth = irdepth_}, progress_.taken);
    } else if (report_ == Report::None) {
        // After an implicit return, only a notification makes a decoder stop.
        send_visits(settings_.trace.implicit_return);
    }
}

void Generator::send_visits(bool notify) {
    for (std::uint32_t visits = visits_to(held_); visits > 1; --visits) {
        send_address({.notify = true}, progress_.traced);
    }
    send_address({.notify = notify}, progress_.taken);
}

[[gnu::flatten]] void Generator::send_address(const Remarks& remarks, std::uint64_t traced) {
    const Address previous = std::exchange(last_address_, held_);
    send(address_packet(std::exchange(map_, {}), held_, previous, remarks, settings_.trace), traced);
    report_ = Report::Sent;
    path_size_ = 0;
}

[[gnu::flatten]] void Generator::send_full_map() {
    send(full_map_packet(std::exchange(map_, {})), progress_.taken);
}

void Generator::send_sync(Address address, bool taken_branch) {
    const std::uint64_t offset = out_->bytes.produced();
    if (is_alignment_due()) {
        mark_start(offset, 0);
        align_at_ = unlimited;
        if (alignment_period_ != 0) {
            align_at_ = out_->bytes.produced() + alignment_period_;
            align(out_->bytes.tail(), settings_.trace);
            end_message(progress_.traced);
        }
        send_support(Qualification::NoChange);
    }
    Place place = place_of(address, progress_.context);
    place.taken_branch = taken_branch;
    const std::uint64_t own_offset = out_->bytes.produced();
    mark_start(own_offset, 0, true);
    count(1);
    send(trap_ && !trap_->reported ? trap_packet(place, cause_of(trap_->kind), true, settings_.trace)
                                   : start_packet(place, settings_.trace),
         progress_.taken, true);
    // A decoder may need it to get through a trap return before it.
    out_->starts.back().overlap = static_cast<std::uint32_t>(out_->bytes.produced() - own_offset);
    report_ = Report::Sent;
    last_address_ = address;
    map_ = {};
    path_size_ = 0;
    note_sync();
    count_sync_bytes(offset);
}

void Generator::send_trap_alone(const PendingTrap& trap) {
    if (!trap.reported) {
        send(trap_packet(place_of(pc_, trap.from), cause_of(trap.kind), false, settings_.trace), progress_.traced,
             true);
    }
}

void Generator::send_support(Qualification status) {
    said_enabled_ = enabled_;
    send(support_packet(enabled_, status, settings_.trace), progress_.traced, status != Qualification::NoChange);
}

void Generator::send(Payload payload, std::uint64_t traced, bool with_time) {
    encapsulate(out_->bytes.tail(), payload,
                with_time && settings_.trace.timestamps ? std::optional(timestamp()) : std::nullopt, settings_.trace);
    end_message(traced);
}

Place Generator::place_of(Address address, const Context& context) const {
    return {address, riscv::privilege_level(context.privilege), settings_.trace.context ? raw(context.id) : 0};
}

}  // namespace tracefab::etrace
