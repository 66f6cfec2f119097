#pragma once

#include <memory>

#include "tracefab/base/component.hpp"

namespace tracefab::test {

/// The twin's funnel as a component with four inputs, which software can program like ours.
std::unique_ptr<Component> make_verilated_funnel(const char* name, ClockDomain& clock);

}  // namespace tracefab::test
