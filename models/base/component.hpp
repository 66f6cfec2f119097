#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <systemc>
#include <vector>

#include "tracefab/base/ledger/ledger.hpp"
#include "tracefab/base/power/outage.hpp"
#include "tracefab/base/time/clocked.hpp"
#include "tracefab/base/waits.hpp"

namespace tracefab {

class AtbInput;
class AtbOutput;
class Isolation;
class RegisterFile;

struct Counter {
    std::string name;
    std::uint64_t value = 0;
    std::string_view meaning;
};

/// In bytes.
struct BufferFill {
    /// The capacity of a scatter-gather buffer, until the walk has come to its last page.
    static constexpr std::uint64_t not_yet_known = 1ULL << 62U;

    std::uint64_t level = 0;
    std::uint64_t capacity = 0;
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
    Component(const sc_core::sc_module_name& name, ClockDomain& clock, Sway sway = Sway::Anything);
    ~Component() override;

    /// Makes it as it was when new, but for its counters. The trace inside it is lost, and what it has begun on AXI
    /// runs to its end. Call this and the next two from a process, once the simulation has started.
    void reset() { reset_for(Loss::Reset); }
    /// Resets it, and keeps it so until power_up().
    void power_down(const Outage& outage = {});
    void power_up();
    bool is_off() const { return outage_.has_value(); }
    /// Why its registers last went back to their reset values, if they ever have.
    std::optional<Loss> last_reset() const { return last_reset_; }

    /// Makes the component account for the bytes that it handles. Attach all of a fabric's components, or none.
    virtual void attach(Ledger& ledger);

    /// Null if the component has no programming interface.
    virtual RegisterFile* registers() { return nullptr; }

    /// Says what it waits for, and changes nothing. Call it from a process, on a settled model.
    /// As it stands, it is right for a link that passes trace and flushes between its ATB ports.
    virtual void list_waits(std::vector<Wait>& waits) const;
    /// The same, and what waits because it is off or has no clock.
    void list_all_waits(std::vector<Wait>& waits) const;

    /// For probes. Empty if it has no states worth a name.
    virtual std::string_view state_name() const { return {}; }
    /// Of its buffer, or a tracer's FIFO, if it has one.
    virtual std::optional<BufferFill> fill() const { return std::nullopt; }
    /// The same, with the highest level since the last call if the level can fall while it captures.
    virtual std::optional<BufferFill> take_highest_fill() { return fill(); }

    /// Its sockets of one kind.
    template <class Port>
    std::vector<const Port*> ports() const {
        std::vector<const Port*> found;
        for (const sc_core::sc_object* child : get_child_objects()) {
            if (const auto* port = dynamic_cast<const Port*>(child)) {
                found.push_back(port);
            }
        }
        return found;
    }

    /// The component's counters and its ports'.
    std::vector<Counter> counters() const;

    /// Destroys its copies of these bytes.
    void lose_all(std::span<const ByteRange> ranges, Loss cause) const;
    bool has_lost_to(Loss cause) const { return noted_losses_[raw(cause)]; }

protected:
    /// Forgets all but its counters, and loses the bytes that it holds to `cause`. Its registers have their reset
    /// values again, and its sockets answer for themselves.
    virtual void on_reset(Loss /*cause*/) {}
    /// Comes in place of tick() while it is off, if it has an ATB port. It finishes what it has begun on AXI.
    virtual Cycle tick_while_off(Cycle /*cycle*/) { return asleep; }

    /// While one lives, new sockets belong to this component, as they do in its constructor.
    class ChildScope {
    public:
        ChildScope(const ChildScope&) = delete;
        ChildScope& operator=(const ChildScope&) = delete;
#if SC_VERSION_MAJOR >= 3
        explicit ChildScope(Component& parent) : scope_(parent.get_hierarchy_scope()) {}

    private:
        sc_core::sc_hierarchy_scope scope_;
#else
        explicit ChildScope(Component& parent) : parent_(parent) {
            parent.simcontext()->hierarchy_push(&parent);
        }
        ~ChildScope() {
            parent_.simcontext()->hierarchy_pop();
        }

    private:
        Component& parent_;
#endif
    };

    /// Null unless one is attached.
    Ledger* ledger() const {
        return ledger_;
    }
    /// Sends a message, the first time for each cause.
    void note_loss(Loss cause) const {
        if (!noted_losses_[raw(cause)]) [[unlikely]] {
            report_loss(cause);
        }
    }
    void lose(const ByteRange& range, Loss cause) const {
        note_loss(cause);
        if (ledger_ != nullptr) {
            ledger_->lose(range, last_reset_ ? cause_behind(cause) : cause);
        }
    }

private:
    friend class Isolation;

    struct AtbPorts {
        std::vector<const AtbInput*> inputs;
        std::vector<const AtbOutput*> outputs;
    };

    template <class Port>
    std::vector<Port*> own_ports() {
        std::vector<Port*> found;
        for (const Port* port : ports<Port>()) {
            found.push_back(const_cast<Port*>(port));
        }
        return found;
    }
    const AtbPorts& atb_ports() const;
    void reset_for(Loss cause);
    /// A part that drops trace because it has forgotten its settings does so for the reason that it forgot them.
    [[gnu::noinline]] Loss cause_behind(Loss cause) const;
    /// Why one of its parts does nothing, if that is so.
    std::optional<Cause> standstill_of(const ClockDomain& part_clock) const;
    void list_port_standstills(std::vector<Wait>& waits) const;
    std::vector<const Observable*> self_and_ports() const;
    [[gnu::noinline]] void report_loss(Loss cause) const;

    Ledger* ledger_ = nullptr;
    mutable std::optional<AtbPorts> atb_ports_;  ///< Once they have been looked for, which is slow.
    mutable std::array<bool, loss_causes.size()> noted_losses_{};
    std::optional<Loss> last_reset_;
    std::optional<Outage> outage_;
    Time off_since_;
    std::unique_ptr<Isolation> isolation_;
};

}  // namespace tracefab
