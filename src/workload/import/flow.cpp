#include "workload/import/flow.hpp"

#include <utility>

namespace tracefab::imports {

void Flow::enter(const SourceTask& task) {
    task_ = task;
    must_switch_ = running_ != task;
    goes_on_at_ = must_switch_ ? nowhere : goes_on_at_;
}

void Flow::retire(CodeTable& code, Address start, std::uint32_t count) {
    for (Address address = start; count != 0 && retire(code, address);) {
        const std::uint32_t plain = --count > 1 && goes_on_at_ != nowhere ? code.plain_run(goes_on_at_, count - 1) : 0;
        address = end_of_latest() + plain * Block::full_size;
        if (plain != 0) {
            open_.count += plain - 1;
            append(Address{raw(address) - Block::full_size}, code.at(goes_on_at_));
            count -= plain;
        }
    }
}

bool Flow::retire_with_care(CodeTable& code, Address address, const CodeTable::Entry& entry) {
    if (entry.size == 0) {
        lose_instructions();
        return false;
    }
    if (entry.is_system_call && !code.isa().system_call_retires) {
        take_exception(TrapKind::SystemCall, address);
        last_ = &entry;
        last_address_ = address;
        return true;
    }
    const bool is_short = entry.size == Block::short_size;
    if (address != goes_on_at_ || (is_short && open_.count >= Block::mask_bits)) {
        go_on_at(code, address);
        begin_block(code, address);
    }
    open_.short_mask |= is_short ? std::uint64_t{1} << open_.count : 0;
    append(address, entry);
    return true;
}

void Flow::go_on_at(CodeTable& code, Address address) {
    if (open_.count == 0) {
        return;
    }
    const bool is_system_call = last_->is_system_call;
    end_block(address);
    if (is_system_call) {
        owe_exception(TrapKind::SystemCall);
    } else if (pc_ != address) {
        // A log leaves out a system call that does not retire.
        const bool is_at_call = !code.isa().system_call_retires && code.at(pc_).is_system_call;
        owe_exception(is_at_call ? TrapKind::SystemCall : TrapKind::Interrupt);
        unexplained_ += is_at_call ? 0 : 1;
    }
}

void Flow::end_block(std::optional<Address> next) {
    const Address end = end_of_latest();
    const Address target = last_->is_direct ? last_address_ + last_->distance : next.value_or(Address{});
    open_.branch = last_->branch;
    open_.taken = open_.branch != BranchKind::None;
    if (open_.branch == BranchKind::Conditional) {
        open_.taken = (next == target) != (next == end) ? next == target : was_taken_;
    }
    pc_ = open_.next = open_.taken ? target : end;
    cycles_ ? out_.add(open_, *cycles_) : out_.add(open_);
    if (std::exchange(starts_count_, false)) {
        out_.lose_count();
    }
    instructions_ += std::exchange(open_.count, 0);
    cycles_.reset();
    was_taken_ = false;
    goes_on_at_ = nowhere;
}

void Flow::owe_exception(TrapKind kind) {
    owed_ = Trap{.kind = kind, .return_address = pc_, .course = Course::Exception};
    knows_handler_ = true;
}

void Flow::begin_block(CodeTable& code, Address address) {
    if (must_switch_) [[unlikely]] {
        switch_task(code.isa());
    }
    Tasks::Task& task = *chain_.current();
    if (&code != code_) {
        task.code.insert(code_ = &code);
    }
    const Privilege privilege = is_kernel_address(address) ? Privilege::Kernel : Privilege::User;
    if (privilege != task.privilege) {
        owed_ = owed_.value_or(Trap{.return_address = address, .course = Course::Onward});
        owed_->privilege = task.privilege = privilege;
    }
    if (owed_) {
        const bool is_handler = knows_handler_ && address != code.isa().resume_address(*owed_);
        owed_->handler = owed_->course == Course::Exception && is_handler ? address : Address{};
        out_.add(*std::exchange(owed_, std::nullopt));
    }
    is_in_gap_ = false;
    open_ = {.start = address};
}

void Flow::switch_task(const Isa& isa) {
    // The switch takes the place of an exception.
    if (const std::optional<Trap> owed = std::exchange(owed_, std::nullopt); owed && owed->course == Course::Gap) {
        out_.add(*owed);
    }
    out_.lose_count();
    chain_.switch_to(task_, isa, pc_);
    out_.write_to(chain_.current()->writer);
    running_ = task_;
    must_switch_ = false;
    code_ = nullptr;
}

void Flow::take_exception(TrapKind kind, std::optional<Address> return_address) {
    if (open_.count != 0 && !return_address && !last_->is_direct && last_->branch != BranchKind::None) {
        interrupt();
    } else if (open_.count != 0) {
        end_block(return_address);
        owe_exception(kind);
    } else if (owed_ && owed_->course == Course::Exception && knows_handler_ && return_address) {
        // It came at the first instruction of the last one's handler.
        pc_ = owed_->handler = *return_address;
        out_.add(*owed_);
        owe_exception(kind);
    }
}

void Flow::interrupt() {
    if (open_.count != 0) {
        const bool is_system_call = last_->is_system_call;
        // Some tracers report instructions after the last branch only at an exception.
        const bool needs_exception = last_->branch == BranchKind::None || last_->branch == BranchKind::Wait;
        end_block(std::nullopt);
        owe_exception(is_system_call ? TrapKind::SystemCall : TrapKind::Interrupt);
        owed_->course = needs_exception ? Course::Exception : Course::Gap;
    }
    knows_handler_ = false;
    starts_count_ = true;
}

void Flow::lose_instructions() {
    interrupt();
    gaps_ += std::exchange(is_in_gap_, true) ? 0 : 1;
}

void Flow::count_between_blocks(std::optional<std::uint64_t> cycles) {
    if (cycles) {
        out_.count(*cycles);
    } else {
        starts_count_ = true;
    }
}

void Flow::finish(Cycle lead) {
    interrupt();
    if (owed_) {
        out_.add(*owed_);
    }
    out_.lose_count();
    chain_.finish(pc_, lead);
}

}  // namespace tracefab::imports
