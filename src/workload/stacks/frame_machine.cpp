#include "workload/stacks/frame_machine.hpp"

#include <algorithm>
#include <utility>

namespace tracefab {

FrameMachine::FrameMachine(const StackAbi& abi) : abi_(&abi) {
    registers_[raw(abi.stack_pointer)] = stack_top;
}

FrameMachine FrameMachine::on_new_stack() const {
    const Pointers inherited = pointers();
    FrameMachine thread(*abi_);
    // What the old stack holds from now on is up to another task.
    thread.restore({stack_top, is_on_stack(inherited.frame) ? unknown : inherited.frame, inherited.link});
    return thread;
}

void FrameMachine::apply(const DataMove& move, Address block_end) {
    if (move.kind == DataMove::Kind::Store) {
        if (is_on_stack(value(move.base))) {
            store(value(move.base) + static_cast<Word>(move.constant), value(move.value));
        }
    } else if (move.value == abi_->stack_pointer) {
        move_stack_pointer(result_of(move, block_end));
    } else {
        registers_[raw(move.value)] = result_of(move, block_end);
    }
}

FrameMachine::Word FrameMachine::result_of(const DataMove& move, Address block_end) const {
    if (move.kind == DataMove::Kind::Link) {
        return raw(block_end);
    }
    const Word base = value(move.base);
    const Word other = value(move.other);
    if (base == unknown || other == unknown) {
        return unknown;
    }
    const Word sum = base + other + static_cast<Word>(move.constant);
    switch (move.kind) {
        case DataMove::Kind::Add: return is_on_stack(base) && is_on_stack(other) ? unknown : sum;
        case DataMove::Kind::AddWord:
            return is_on_stack(base) ? unknown : static_cast<Word>(std::int64_t{static_cast<std::int32_t>(sum)});
        case DataMove::Kind::Subtract: return is_on_stack(other) ? unknown : base - other;
        case DataMove::Kind::Load: return load(sum);
        default: return unknown;
    }
}

void FrameMachine::move_stack_pointer(Word address) {
    Word& pointer = registers_[raw(abi_->stack_pointer)];
    pointer = is_on_stack(address) ? address : pointer - stack_gap;
    while (!slots_.empty() && slots_.back().address < pointer) {
        slots_.pop_back();
    }
}

void FrameMachine::restore(const Pointers& pointers) {
    move_stack_pointer(pointers.stack);
    registers_[raw(abi_->frame_pointer)] = pointers.frame;
    registers_[raw(abi_->link)] = pointers.link;
}

void FrameMachine::enter_handler(std::optional<Address> trampoline) {
    const Pointers interrupted = pointers();
    const Word record = interrupted.stack - stack_gap;
    if (abi_->signal_pushes_record) {
        store(record, interrupted.frame);
        store(record + StackAbi::word_size, interrupted.link);
    }
    restore({.stack = record,
             .frame = abi_->signal_pushes_record ? record - abi_->record_offset : interrupted.frame,
             .link = trampoline ? raw(*trampoline) : unknown});
}

std::size_t FrameMachine::slots_above(Word address) const {
    const auto is_above = [address](const Slot& slot) { return slot.address > address; };
    // Nearly every access is to the innermost record.
    std::size_t count = slots_.size();
    for (int tries = 0; tries < 3; ++tries, --count) {
        if (count == 0 || is_above(slots_[count - 1])) {
            return count;
        }
    }
    return std::partition_point(slots_.begin(), slots_.end(), is_above) - slots_.begin();
}

FrameMachine::Word FrameMachine::load(Word address) const {
    const std::size_t index = slots_above(address);
    return index < slots_.size() && slots_[index].address == address ? slots_[index].value : unknown;
}

void FrameMachine::store(Word address, Word word) {
    const std::size_t index = slots_above(address);
    if (index < slots_.size() && slots_[index].address == address) {
        slots_[index].value = word;
    } else if (word != unknown) {
        // insert() would call memmove, for one slot or none.
        slots_.emplace_back();
        for (std::size_t lower = slots_.size() - 1; lower > index; --lower) {
            slots_[lower].address = slots_[lower - 1].address;
            slots_[lower].value = slots_[lower - 1].value;
        }
        slots_[index].address = address;
        slots_[index].value = word;
    }
}

void FrameMachine::unwind(StackView& view) const {
    const auto is_told = [](Word word) { return word != unknown && !is_on_stack(word); };
    const Pointers now = pointers();
    view.link = Address{is_told(now.link) ? now.link : 0};
    view.frames.clear();
    view.is_cut_short = false;
    for (Word frame = now.frame, below = 0; frame != 0 && view.frames.size() < StackView::most_listed;) {
        if (!is_on_stack(frame) || frame <= below) {
            view.is_cut_short = !is_on_stack(frame);
            return;
        }
        const bool is_first = std::exchange(below, frame) == 0;
        const Word record = frame + abi_->record_offset;
        Word return_address = load(record + StackAbi::word_size);
        frame = load(record);
        if (abi_->has_short_records && is_on_stack(return_address)) {
            frame = std::exchange(return_address, now.link);
            if (!is_first) {
                continue;  // A signal has interrupted that leaf, so the link register is no longer its own.
            }
        }
        if (!is_told(return_address) || return_address == 0) {
            view.is_cut_short = return_address != 0;
            return;
        }
        view.frames.push_back(Address{return_address});
    }
}

}  // namespace tracefab
