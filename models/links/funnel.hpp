#pragma once

#include <array>
#include <optional>

#include "tracefab/base/bus/input_set.hpp"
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
class Funnel final : public Batched {
public:
    Funnel(const sc_core::sc_module_name& name, const FunnelParams& params, ClockDomain& clock);

    AtbInput& input(unsigned number) { return inputs_.at(number); }
    AtbOutput out{"out", *this};

    RegisterFile* registers() override { return registers_ ? &*registers_ : nullptr; }
    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    void forward(Cycle first, Cycle last);
    Cycle next_edge() const;
    void add_registers();
    void on_reset(Loss cause) override;
    void pass_requests();
    PortSet discarding() const { return params_.disabled_input == DisabledInput::Discard ? ~enabled_ : 0; }
    [[gnu::noinline]] void discard_at_disabled_inputs();
    void note_flushed_inputs();
    [[gnu::noinline]] void finish_flush();
    bool never_answers(unsigned number) const { return !params_.unlinked_afready && !inputs_[number].connected(); }

    FunnelParams params_;
    InputSet inputs_;
    std::array<std::uint64_t, funnel::most_inputs> beats_{};
    std::optional<RegisterFile> registers_;
    std::optional<AtbIntegration> integration_;
    FunnelArbiter arbiter_;
    PortSet enabled_ = 0;
    bool flushing_ = false;
    Time flushing_since_;
    PortSet unflushed_ = 0;
    std::uint64_t discarded_bytes_ = 0;
};

}  // namespace tracefab
