#include "tracefab/cpu/system_registers.hpp"

#include <stdexcept>

#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

void SystemRegisters::add(CoreUnit& unit) {
    RegisterFile& file = unit.system_registers();
    for (const RegisterFile::Hooks& hooks : file.declared()) {
        const Register& array = hooks.declaration();
        for (unsigned number = array.first; number < array.first + array.count; ++number) {
            const Register each = array[number];
            if (!entries_.emplace(each.as_system_register(), Entry{&file, each.offset}).second) {
                throw std::invalid_argument("a CPU can have only one " + file.name_of(each.offset));
            }
        }
    }
    units_.push_back(&unit);
}

std::optional<std::uint64_t> SystemRegisters::read(SystemRegister which) {
    const auto found = entries_.find(which);
    if (found == entries_.end()) {
        return std::nullopt;
    }
    scheduler_.settle();
    const std::uint64_t value = found->second.file->peek_whole(found->second.offset);
    report(found->second, false, value);
    return value;
}

bool SystemRegisters::write(SystemRegister which, std::uint64_t value) {
    const auto found = entries_.find(which);
    if (found == entries_.end()) {
        return false;
    }
    scheduler_.settle();
    found->second.file->write_whole(found->second.offset, value);
    for (CoreUnit* unit : units_) {
        unit->note_write(which);
    }
    report(found->second, true, value);
    return true;
}

void SystemRegisters::execute(Barrier barrier) {
    scheduler_.settle();
    for (CoreUnit* unit : units_) {
        unit->meet(barrier);
    }
}

const sc_core::sc_event* SystemRegisters::holds_up_barrier() const {
    scheduler_.settle();
    for (const CoreUnit* unit : units_) {
        if (const sc_core::sc_event* event = unit->holds_up_barrier()) {
            return event;
        }
    }
    return nullptr;
}

void SystemRegisters::report(const Entry& entry, bool is_write, std::uint64_t value) const {
    if (observers_.empty()) {
        return;
    }
    const RegisterAccess access{.time = scheduler_.now(),
                                .component = entry.file->socket.get_parent_object()->basename(),
                                .name = entry.file->name_of(entry.offset),
                                .is_write = is_write,
                                .value = value,
                                .offset = entry.offset};
    for (const RegisterObserver& observer : observers_) {
        observer(access);
    }
}

}  // namespace tracefab
