#include "tracefab/system/pmu_stub.hpp"

#include <array>

#include "tracefab/base/management.hpp"

namespace tracefab {

ParameterTable<PmuStubParams> PmuStubParams::table() {
    static constexpr std::array entries{
        parameter<PmuStubParams, &PmuStubParams::part>({.name = "part",
                                                        .unit = Unit::Hex,
                                                        .max = management::part_number.mask(),
                                                        .basis = Basis::Documented,
                                                        .meaning = "Part number; the default is a Cortex-A53's"})};
    return entries;
}

PmuStub::PmuStub(const sc_core::sc_module_name& name, const PmuStubParams& params, ClockDomain& clock)
    : Component(name, clock) {
    constexpr std::uint32_t monitor_of_a_core = 0x16;
    constexpr std::uint32_t pmu_version_3 = 0x47702A16;
    management::add_all(
        registers_,
        {.part = checked(this->name(), params).part, .devtype = monitor_of_a_core, .devarch = pmu_version_3});
}

}  // namespace tracefab
