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

    void on_reset(Loss cause) override;
    Address begin_capture() override;
    void abandon_capture() override;
    Shadow* shadow() const final { return shadow_; }
    std::size_t store(const std::uint8_t* frames, std::span<const FrameStamp> stamps) override;
    /// Writes at RWP, up to the end of the RAM or the first wrap, and returns how many frames that is.
    std::size_t write_frames(const std::uint8_t* frames, std::size_t most);
    std::span<const std::uint8_t, frame_size> frame_at(Address address) const;

private:
    Cycle step(Cycle cycle) override;
    Cycle advance(Cycle first, Cycle last) override;
    Address buffer_base() const final { return Address{}; }
    std::uint64_t buffer_size() const final { return ram_.size(); }
    std::uint64_t frames_that_fit(Cycle /*edge*/) const final { return room() / frame_size; }
    Promise promise(Cycle edge, Cycle until) const final;
    std::uint32_t peek_word(Address address) const final;
    void write_test_word(std::span<const std::uint8_t> word) final;
    void forget_contents(Loss cause);

    std::vector<std::uint8_t> ram_;
    Shadow* shadow_ = nullptr;
    FrameNames stored_names_;
};

}  // namespace tracefab
