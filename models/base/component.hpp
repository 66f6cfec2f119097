#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <systemc>
#include <vector>

#include "tracefab/base/clocked.hpp"
#include "tracefab/base/ledger.hpp"

namespace tracefab {

class RegisterFile;

struct Counter {
    std::string name;
    std::uint64_t value = 0;
    std::string_view meaning;
};

/// Something that can be looked into at no cost to the simulation: a component, or one of its ports.
class Observable : public Holder {
public:
    virtual void list_counters(std::vector<Counter>& /*counters*/) const {}
    void list_held(std::vector<ByteRange>& /*held*/) const override {}
};

/// A hardware block: a SystemC module with sockets and no process, ticked by the scheduler.
/// Its list_counters() and list_held() leave out its ports, which answer for themselves.
class Component : public sc_core::sc_module, public Clocked, public Observable {
public:
    Component(const sc_core::sc_module_name& name, ClockDomain& clock) : sc_module(name), Clocked(clock) {}

    /// Makes the component account for the bytes that it handles. Attach all of a fabric's components, or none.
    virtual void attach(Ledger& ledger);

    /// Null if the component has no programming interface.
    virtual RegisterFile* registers() { return nullptr; }

    /// The component's counters and its ports'.
    std::vector<Counter> counters() const;

protected:
    /// Null unless one is attached.
    Ledger* ledger() const { return ledger_; }
    void lose(const ByteRange& range, Loss cause) const {
        if (ledger_ != nullptr) {
            ledger_->lose(range, cause);
        }
    }

private:
    std::vector<const Observable*> self_and_ports() const;

    Ledger* ledger_ = nullptr;
};

}  // namespace tracefab
