#include "tracefab/system/timestamp_generator.hpp"

#include <array>

#include "tracefab/base/management.hpp"

namespace tracefab {

ParameterTable<TimestampGeneratorParams> TimestampGeneratorParams::table() {
    static constexpr std::array entries{parameter<TimestampGeneratorParams, &TimestampGeneratorParams::running>(
        switch_info("running", "Whether firmware has started it; Linux never does"))};
    return entries;
}

TimestampGenerator::TimestampGenerator(const sc_core::sc_module_name& name, const TimestampGeneratorParams& params,
                                       ClockDomain& clock)
    : Component(name, clock), running_(params.running) {
    constexpr std::uint32_t generator_part = 0x101;
    registers_.add(tsgen::cntcr, tsgen::enable.when(running_)).on_write([this](std::uint32_t value) {
        load(timestamp());
        running_ = tsgen::enable.is_set(value);
    });
    registers_.add(tsgen::cntsr);
    registers_.add(tsgen::cntcvl).value([this] { return static_cast<std::uint32_t>(timestamp()); });
    registers_.add(tsgen::cntcvu)
        .value([this] { return static_cast<std::uint32_t>(timestamp() >> 32U); })
        .on_write([this](std::uint32_t high) { load(std::uint64_t{high} << 32U | registers_[tsgen::cntcvl]); });
    registers_.add(tsgen::cntfid0, static_cast<std::uint32_t>(clock.frequency().count()));
    management::add_ids(registers_, management::ComponentClass::PrimeCell, generator_part);
}

bool TimestampGenerator::forecast_for(Tracer& tracer) const {
    forecast_users_.push_back(&tracer);
    return true;
}

std::uint64_t TimestampGenerator::timestamp_at(Time time) const {
    return count_ + (running_ ? (clock().edge_at(time) - since_).count() : 0);
}

void TimestampGenerator::load(std::uint64_t count) {
    for (Tracer* tracer : forecast_users_) {
        tracer->conclude_plan();
    }
    count_ = count;
    since_ = clock().cycle();
}

void TimestampGenerator::on_reset(Loss /*cause*/) {
    load(0);
    running_ = tsgen::enable.is_set(registers_[tsgen::cntcr]) && !is_off();
}

}  // namespace tracefab
