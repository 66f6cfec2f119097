#include "software/guest/flow.hpp"

#include <utility>

#include "qemu/guest/arm64_patterns.hpp"

namespace tracefab::guest {
namespace {

Privilege privilege_at(Address address) {
    return qemu::arm64::is_kernel_address(raw(address)) ? Privilege::Kernel : Privilege::User;
}

Address last_of(const qemu::News& block) {
    return Address{block.value} + (block.count - 1) * Block::full_size;
}

/// The first of each four vectors is for synchronous exceptions.
bool is_synchronous(Address vector) {
    return raw(vector) / qemu::arm64::vector_size % 4 == 0;
}

bool ends_plainly(BranchKind branch) {
    return branch == BranchKind::None || branch == BranchKind::Wait;
}

bool accesses_memory(std::uint32_t opcode) {
    constexpr Field is_memory_or_data{27};
    constexpr Field is_data{25};
    return is_memory_or_data.is_set(opcode) && !is_data.is_set(opcode);
}

}  // namespace

void Flow::enter(const qemu::News& block) {
    if (handler_.empty() && (block.kind != qemu::News::Kind::Vector || !latest_)) [[likely]] {
        begin(block);
        return;
    }
    handler_.push_back(block);
    // A kernel that saves its registers in some other way gives a trace with no exceptions, and a gap for each.
    // On newer cores, Linux first runs a loop of up to 132 rounds to clear the history of branches.
    constexpr std::size_t longest_entry = 512;
    if (handler_.size() == longest_entry) {
        latest_.reset();
        for (const qemu::News& each : std::exchange(handler_, {})) {
            begin(each);
        }
    }
}

void Flow::begin(const qemu::News& block) {
    constexpr std::size_t longest_batch = 1024;
    const Address start{block.value};
    // Trace may be prohibited before the next waypoint, and no packet would then tell of these instructions.
    if (latest_ && qemu::arm64::accesses_trace_register(latest_->detail) &&
        start == last_of(*latest_) + Block::full_size) {
        latest_->count = static_cast<std::uint16_t>(latest_->count + block.count);
        latest_->detail = block.detail;
        return;
    }
    finish(start, false);
    // Trace can show a new context ID only after a waypoint, such as the barrier that makes it take effect.
    const Block* last = events_.empty() ? nullptr : std::get_if<Block>(&events_.back());
    const TaskId id = last != nullptr && ends_plainly(last->branch) ? context_.id : id_;
    if (events_.size() >= longest_batch) {
        flush();
    }
    set_context({privilege_at(start), id});
    latest_ = block;
}

void Flow::finish(Address next, bool may_fault) {
    if (!latest_) {
        return;
    }
    const Instruction last = isa_.classify(latest_->detail, last_of(*latest_));
    Block block{.start = Address{latest_->value}, .next = next, .count = latest_->count, .branch = last.branch};
    latest_.reset();
    // QEMU also leaves a block of the kernel's after an access to a device, and goes on in a new one.
    const bool may_be_left = (privilege_at(next) == Privilege::Kernel || user_reaches_devices_) &&
                             last.target != next && (next != block.start || ends_plainly(last.branch));
    const bool was_left = std::exchange(was_left_, false);
    if (next >= block.start && next < block.end() && (may_fault || may_be_left || was_left)) {
        block.count = static_cast<std::uint32_t>((next - block.start) / Block::full_size);
        block.branch = BranchKind::None;
    }
    block.next = ends_plainly(block.branch) ? block.end() : next;
    block.taken = block.branch == BranchKind::Conditional ? next != block.end() : block.branch != BranchKind::None;
    if (block.count != 0) {
        events_.emplace_back(block);
    }
}

TrapKind Flow::kind_of_trap(Address vector, Address return_address) const {
    const Address last = last_of(*latest_);
    if (!is_synchronous(vector)) {
        return TrapKind::Interrupt;
    }
    if (return_address < Address{latest_->value} || return_address > last) {
        return isa_.classify(latest_->detail, last).system_call ? TrapKind::SystemCall : TrapKind::InstructionFault;
    }
    // QEMU ends a block at an instruction that it knows will trap.
    return return_address == last && !accesses_memory(latest_->detail) ? TrapKind::Undefined : TrapKind::DataFault;
}

void Flow::note_return_address(Address address) {
    if (handler_.empty()) {
        return;
    }
    vector_ = Address{handler_.front().value};
    const TrapKind kind = kind_of_trap(vector_, address);
    finish(address, is_synchronous(vector_));
    set_context({privilege_at(address), context_.id});
    events_.emplace_back(Trap{kind, address});
    flush();
    context_.privilege = Privilege::Kernel;
    for (const qemu::News& block : std::exchange(handler_, {})) {
        begin(block);
    }
}

void Flow::note_device_access() {
    was_left_ = latest_ && handler_.empty();
    // An interrupt can also come between leaving the block and the access, and then no such news does.
    user_reaches_devices_ |= was_left_ && privilege_at(Address{latest_->value}) == Privilege::User;
}

void Flow::set_context(const Context& context) {
    if (context_ != context) {
        flush();
        context_ = context;
    }
}

void Flow::flush() {
    if (!events_.empty()) {
        run_(events_, context_, vector_);
        events_.clear();
    }
}

void Flow::break_off() {
    flush();
    latest_.reset();
    was_left_ = false;
    handler_.clear();
}

}  // namespace tracefab::guest
