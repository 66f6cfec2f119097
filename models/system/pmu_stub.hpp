#pragma once

#include <cstdint>

#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

struct PmuStubParams {
    std::uint32_t part = 0x9D3;

    static ParameterTable<PmuStubParams> table();
};

/// The page of a core's performance monitor, for tools that insist on finding one. It has its IDs, and no counter.
class PmuStub final : public Component {
public:
    PmuStub(const sc_core::sc_module_name& name, const PmuStubParams& params, ClockDomain& clock);

    RegisterFile* registers() override { return &registers_; }

private:
    Cycle tick(Cycle /*cycle*/) override { return asleep; }

    RegisterFile registers_{*this};
};

}  // namespace tracefab
