#include "tracefab/tpiu/tpiu_params.hpp"

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/tpiu/tpiu_registers.hpp"

namespace tracefab {

ParameterTable<TpiuParams> TpiuParams::table() {
    static constexpr std::array<std::string_view, 2> idle_fill_choices{"full_sync", "half_sync"};
    static constexpr std::array entries{
        parameter<TpiuParams, &TpiuParams::width>(atb_width("width", "Width of the input")),
        parameter<TpiuParams, &TpiuParams::port_width>({.name = "port_width",
                                                        .unit = Unit::Bits,
                                                        .min = 1,
                                                        .max = tpiu::widest_port,
                                                        .basis = Basis::Documented,
                                                        .meaning = "The widest port that software can select"}),
        parameter<TpiuParams, &TpiuParams::fifo_depth>(
            {.name = "fifo_depth",
             .min = 1,
             .max = 1024,
             .meaning = "Frames that fit between the formatter and the port"}),
        parameter<TpiuParams, &TpiuParams::synchronizer_stages>(
            {.name = "synchronizer_stages",
             .max = 8,
             .meaning = "Flip-flops that a signal passes through on entering the other clock"}),
        parameter<TpiuParams, &TpiuParams::idle_fill>(
            choice_info("idle_fill", idle_fill_choices, "What an idle port sends in continuous mode")),
        parameter<TpiuParams, &TpiuParams::capture_idle>(
            switch_info("capture_idle", "Capture all idle fill. Otherwise, at most one full sync of each run is kept")),
    };
    return entries;
}

}  // namespace tracefab
