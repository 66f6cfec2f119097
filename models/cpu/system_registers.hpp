#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "tracefab/base/core_unit.hpp"
#include "tracefab/base/registers/register_access.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab {

/// What MRS, MSR and the barriers reach on one CPU. Each call acts at the caller's time, and takes none.
class SystemRegisters {
public:
    explicit SystemRegisters(Scheduler& scheduler) : scheduler_(scheduler) {}

    /// Throws std::invalid_argument if another unit has one of its registers.
    void add(CoreUnit& unit);
    const std::vector<CoreUnit*>& units() const { return units_; }
    void observe(RegisterObserver observer) { observers_.push_back(std::move(observer)); }

    /// Nothing, or false, if the instruction is undefined.
    std::optional<std::uint64_t> read(SystemRegister which);
    bool write(SystemRegister which, std::uint64_t value);

    void execute(Barrier barrier);
    /// After a data barrier: what it must wait for before it is asked again, or null if it has completed.
    const sc_core::sc_event* holds_up_barrier() const;

private:
    struct Entry {
        RegisterFile* file;
        std::uint32_t offset;
    };

    void report(const Entry& entry, bool is_write, std::uint64_t value) const;

    Scheduler& scheduler_;
    std::vector<CoreUnit*> units_;
    std::unordered_map<SystemRegister, Entry> entries_;
    std::vector<RegisterObserver> observers_;
};

}  // namespace tracefab
