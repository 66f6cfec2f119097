// tracefab with one more type of component: a link that lets trace through at a set rate, and its driver.
#include <array>

#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/links/request_relay.hpp"
#include "tracefab/simulator.hpp"

namespace {

using namespace tracefab;

// The hardware and the driver share one declaration of each register.
constexpr Field gate_open{0};
constexpr Register gate{.name = "GATE", .offset = 0, .writable = gate_open.mask(), .meaning = "Lets trace through"};

struct ThrottleParams {
    Cycle interval{4};
    unsigned width = 32;

    static ParameterTable<ThrottleParams> table() {
        static constexpr std::array entries{
            parameter<ThrottleParams, &ThrottleParams::interval>(
                {.name = "interval", .unit = Unit::Cycles, .min = 1, .max = 1000, .meaning = "From beat to beat"}),
            parameter<ThrottleParams, &ThrottleParams::width>(atb_width("width", "Width of the input and the output")),
        };
        return entries;
    }
};

class Throttle final : public Component {
public:
    Throttle(const sc_core::sc_module_name& name, const ThrottleParams& params, ClockDomain& clock)
        : Component(name, clock), interval_(params.interval) {
        registers_.add(gate);
        management::add_all(registers_, {});
    }

    AtbInput in{"in", *this};
    AtbOutput out{"out", *this};

    RegisterFile* registers() override { return &registers_; }
    void list_counters(std::vector<Counter>& counters) const override {
        counters.push_back({"passed_beats", passed_beats_, "Beats that went through the gate"});
    }

private:
    Cycle tick(Cycle cycle) override {
        relay_.pass_requests();
        if (const Beat* beat = in.front(); beat != nullptr && cycle >= free_from_) {
            if (!gate_open.is_set(registers_[gate])) {
                lose(beat->names, Loss::PortClosed);
                in.pop();
            } else if (out.can_send()) {
                out.send(*beat);
                in.pop();
                ++passed_beats_;
                free_from_ = cycle + interval_;
            }
        }
        if (relay_.input_flushed()) {
            relay_.acknowledge_flush();
        }
        // A new beat, a request, a register write and a receiver that has room again each wake it.
        return in.empty() || out.waiting() ? asleep : std::max(free_from_, cycle + one_cycle);
    }

    RegisterFile registers_{*this};
    RequestRelay relay_{in, out};
    Cycle interval_;
    Cycle free_from_;
    std::uint64_t passed_beats_ = 0;
};

/// Linux enables a link once for each CPU whose path leads through it.
class ThrottleDriver final : public os::Device {
public:
    using Device::Device;

    bool enable_link(Processor& cpu, unsigned /*input*/, unsigned /*output*/) override {
        if (users_++ == 0) {
            set_gate(cpu, true);
        }
        return true;
    }
    void disable_link(Processor& cpu, unsigned /*input*/, unsigned /*output*/) override {
        if (--users_ == 0) {
            set_gate(cpu, false);
        }
    }

private:
    void set_gate(Processor& cpu, bool is_open) {
        unlock(cpu);
        write(cpu, gate, is_open ? gate_open.mask() : 0);
        lock(cpu);
        debug(cpu, is_open ? "gate opened" : "gate closed");
    }

    unsigned users_ = 0;
};

constexpr ComponentType throttle{.name = "throttle",
                                 .meaning = "Lets trace through at a set rate",
                                 .role = Role::Link,
                                 .model = model<Throttle, ThrottleParams>,
                                 .driver = os::driver<ThrottleDriver>,
                                 .base = Base::Required,
                                 .inputs = atb_in,
                                 .outputs = atb_out};

}  // namespace

int main(int argc, char** argv) {
    return tracefab::main(argc, argv, {throttle});
}
