#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/base/registers/integration.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/links/funnel_arbiter.hpp"

namespace tracefab {

/// What a disabled funnel input does with the trace that reaches it.
enum class DisabledInput : std::uint8_t { Discard, Stall };

struct FunnelParams {
    bool programmable = true;
    unsigned inputs = 2;
    unsigned width = 32;
    DisabledInput disabled_input = DisabledInput::Discard;
    bool unlinked_afready = true;

    static ParameterTable<FunnelParams> table();
};

/// Merges several ATBs into one.
class Funnel final : public Component {
public:
    Funnel(const sc_core::sc_module_name& name, const FunnelParams& params, ClockDomain& clock);

    AtbInput& input(unsigned number) { return inputs_.at(number)->port; }
    AtbOutput out{"out", *this};

    RegisterFile* registers() override { return registers_ ? &*registers_ : nullptr; }
    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    struct Input {
        Input(const std::string& name, Clocked& owner) : port(name.c_str(), owner) {}

        AtbInput port;
        std::uint64_t beats = 0;
    };

    Cycle tick(Cycle cycle) override;
    [[gnu::noinline]] Cycle tick_in_full(Cycle cycle);
    void add_registers();
    void pass_requests();
    /// These two return whether there is more to do on the next edge.
    bool forward_one_beat();
    [[gnu::noinline]] bool discard_at_disabled_inputs();
    void note_flushed_inputs();
    [[gnu::noinline]] void finish_flush();
    void forward_from(unsigned number);
    bool never_answers(unsigned number) const {
        return !params_.unlinked_afready && !inputs_[number]->port.connected();
    }
    void pop(unsigned number);

    FunnelParams params_;
    std::vector<std::unique_ptr<Input>> inputs_;
    std::optional<RegisterFile> registers_;
    std::optional<AtbIntegration> integration_;
    FunnelArbiter arbiter_;
    PortSet holding_ = 0;  ///< The inputs with a beat in their slice, perhaps one that arrived on this edge.
    PortSet enabled_ = 0;
    bool flushing_ = false;
    Time flushing_since_;
    PortSet unflushed_ = 0;
    std::uint64_t discarded_bytes_ = 0;
};

}  // namespace tracefab
