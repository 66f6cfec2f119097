// A whole example of RTL as a component; docs/guides/own-rtl.md explains it.
#include "rtl/twin/verilated_funnel.hpp"

#include <Vpin_funnel.h>

#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/links/atb_pins.hpp"
#include "tracefab/links/funnel_registers.hpp"

namespace tracefab::test {
namespace {

/// Binds the eight pins whose names begin with PREFIX.
#define BIND_ATB(PREFIX, port)             \
    rtl_.PREFIX##_atvalid((port).atvalid); \
    rtl_.PREFIX##_atready((port).atready); \
    rtl_.PREFIX##_atdata((port).atdata);   \
    rtl_.PREFIX##_atbytes((port).atbytes); \
    rtl_.PREFIX##_atid((port).atid);       \
    rtl_.PREFIX##_afvalid((port).afvalid); \
    rtl_.PREFIX##_afready((port).afready); \
    rtl_.PREFIX##_syncreq((port).syncreq)

class VerilatedFunnel final : public PinComponent {
public:
    VerilatedFunnel(const sc_core::sc_module_name& name, ClockDomain& clock) : PinComponent(name, clock) {
        rtl_.clk(clk);
        rtl_.resetn(resetn);
        rtl_.enables(enables_);
        rtl_.hold_time(hold_time_);
        rtl_.priorities(priorities_);
        BIND_ATB(in0, inputs_[0]);
        BIND_ATB(in1, inputs_[1]);
        BIND_ATB(in2, inputs_[2]);
        BIND_ATB(in3, inputs_[3]);
        BIND_ATB(out, out_);

        for (const Register& setting : {funnel::functl, funnel::prictl}) {
            registers_.add(setting).on_write([this](std::uint32_t /*written*/) { written_at_ = now(); });
        }
        management::add_all(registers_, {.part = funnel::part, .devtype = funnel::device_type});
    }

    RegisterFile* registers() override { return &registers_; }

private:
    void before_edge() override {
        // A write that falls on an edge acts from the next one.
        if (written_at_ == now()) {
            return;
        }
        const std::uint32_t control = registers_[funnel::functl];
        enables_.write(Field{0, input_count}.get(control));
        hold_time_.write(funnel::hold_time.get(control));
        priorities_.write(Field{0, input_count * funnel::input_priority.width}.get(registers_[funnel::prictl]));
        for (unsigned number = 0; number < input_count; ++number) {
            const bool is_enabled = funnel::input_enable[number].is_set(control);
            inputs_[number].dropping = is_enabled ? std::nullopt : std::optional(Loss::PortClosed);
        }
    }

    static constexpr unsigned input_count = 4;

    std::array<AtbToPins<>, input_count> inputs_{{{"in0", *this, ReadyTiming::Registered},
                                                  {"in1", *this, ReadyTiming::Registered},
                                                  {"in2", *this, ReadyTiming::Registered},
                                                  {"in3", *this, ReadyTiming::Registered}}};
    AtbFromPins<> out_{"out", *this};
    sc_core::sc_signal<std::uint32_t> enables_{"enables"};
    sc_core::sc_signal<std::uint32_t> hold_time_{"hold_time"};
    sc_core::sc_signal<std::uint32_t> priorities_{"priorities"};
    RegisterFile registers_{*this};
    Time written_at_ = Time::never();
    Vpin_funnel rtl_{"rtl"};
};

}  // namespace

std::unique_ptr<Component> make_verilated_funnel(const char* name, ClockDomain& clock) {
    return std::make_unique<VerilatedFunnel>(name, clock);
}

}  // namespace tracefab::test
