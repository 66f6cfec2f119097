#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/tmc/tmc.hpp"

namespace tracefab {

struct EtbParams : TmcParams {
    std::uint64_t size = 64 * kibibyte;

    static ParameterTable<EtbParams> table();
};

/// A TMC that stores trace in a RAM of its own.
class Etb : public Tmc {
public:
    Etb(const sc_core::sc_module_name& name, const EtbParams& params, ClockDomain& clock)
        : Etb(name, params, tmc::Configuration::Etb, clock) {}

    void attach(Ledger& ledger) override;

protected:
    Etb(const sc_core::sc_module_name& name, const EtbParams& params, tmc::Configuration configuration,
        ClockDomain& clock);

    Address begin_capture() override;
    void abandon_capture() override;
    Shadow* shadow() const final { return shadow_; }
    void store(const Frame& frame, const FrameNames& names) override;
    /// Writes at RWP, and returns why what lay there is lost.
    Loss write_frame(const Frame& frame);
    std::span<const std::uint8_t, frame_size> frame_at(Address address) const;

private:
    Cycle tick(Cycle cycle) override { return take_in() ? cycle + one_cycle : asleep; }
    Address buffer_base() const final { return Address{}; }
    std::uint64_t buffer_size() const final { return ram_.size(); }
    bool can_store() const final { return room() >= frame_size; }
    std::uint32_t peek_word(Address address) const final;
    void write_test_word(std::span<const std::uint8_t> word) final;
    void forget_contents(Loss cause);

    std::vector<std::uint8_t> ram_;
    Shadow* shadow_ = nullptr;
};

}  // namespace tracefab
