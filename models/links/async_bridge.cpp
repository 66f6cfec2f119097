#include "tracefab/links/async_bridge.hpp"

namespace tracefab {

ParameterTable<AsyncBridgeParams> AsyncBridgeParams::table() {
    static constexpr std::array entries{
        parameter<AsyncBridgeParams, &AsyncBridgeParams::depth>(
            {.name = "depth", .min = 1, .max = 1024, .meaning = "Beats that the FIFO holds"}),
        parameter<AsyncBridgeParams, &AsyncBridgeParams::synchronizer_stages>(
            {.name = "synchronizer_stages",
             .max = 8,
             .meaning = "Flip-flops that a signal passes through on entering the other clock"}),
        parameter<AsyncBridgeParams, &AsyncBridgeParams::width>(
            atb_width("width", "Width of the input and the output")),
    };
    return entries;
}

AsyncBridge::AsyncBridge(const sc_core::sc_module_name& name, const AsyncBridgeParams& params, ClockDomain& input_clock,
                         ClockDomain& output_clock)
    : Component(name, input_clock, Sway::Fabric),
      output_side_(
          output_clock, [this](Cycle cycle) { return crossing_.tick_output(cycle); }, Sway::Fabric),
      crossing_(in, *this, out, output_side_, checked(this->name(), params).depth,
                Cycle{params.synchronizer_stages} + one_cycle) {}

}  // namespace tracefab
