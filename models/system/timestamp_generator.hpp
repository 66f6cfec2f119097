#pragma once

#include <cstdint>
#include <vector>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/base/tracer.hpp"

namespace tracefab {

namespace tsgen {

inline constexpr Field enable{0};
inline constexpr Field halt_on_debug{1};

// clang-format off
inline constexpr Register cntcr{.name = "CNTCR", .offset = 0x000, .writable = mask_of(enable, halt_on_debug), .meaning = "Enable"};
inline constexpr Register cntsr{.name = "CNTSR", .offset = 0x004, .access = Access::ReadOnly, .meaning = "Zero: never halted by a debugger"};
inline constexpr Register cntcvl{.name = "CNTCVL", .offset = 0x008, .meaning = "Low half of the count"};
inline constexpr Register cntcvu{.name = "CNTCVU", .offset = 0x00C, .meaning = "High half; writing it loads both"};
inline constexpr Register cntfid0{.name = "CNTFID0", .offset = 0x020, .meaning = "Frequency in Hz, for software's information"};
// clang-format on

}  // namespace tsgen

struct TimestampGeneratorParams {
    bool running = true;

    static ParameterTable<TimestampGeneratorParams> table();
};

/// The counter that every tracer's timestamps come from. It counts the edges of its clock, and needs no ticks.
class TimestampGenerator final : public Component, public TimestampSource {
public:
    TimestampGenerator(const sc_core::sc_module_name& name, const TimestampGeneratorParams& params, ClockDomain& clock);

    std::uint64_t timestamp() const override { return count_ + (running_ ? (clock().cycle() - since_).count() : 0); }
    bool forecast_for(Tracer& tracer) const override;
    std::uint64_t timestamp_at(Time time) const override;
    RegisterFile* registers() override { return &registers_; }

private:
    Cycle tick(Cycle /*cycle*/) override { return asleep; }
    void load(std::uint64_t count);
    void on_reset(Loss cause) override;

    RegisterFile registers_{*this};
    bool running_;
    std::uint64_t count_ = 0;
    Cycle since_;
    mutable std::vector<Tracer*> forecast_users_;
};

}  // namespace tracefab
