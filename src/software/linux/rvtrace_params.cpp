#include "software/linux/rvtrace_params.hpp"

#include <array>

namespace tracefab::os {

ParameterTable<RvtraceParams> RvtraceParams::table() {
    static constexpr std::array<std::string_view, 2> formats{"etrace", "ntrace"};
    static constexpr std::array<std::string_view, 2> modes{"btm", "htm"};
    static constexpr std::array<std::string_view, 4> sync_modes{"off", "messages", "clocks", "halfwords"};
    static constexpr std::array entries{
        parameter<RvtraceParams, &RvtraceParams::format>({.name = "format",
                                                          .unit = Unit::Choice,
                                                          .choices = formats,
                                                          .basis = Basis::Documented,
                                                          .meaning = "E-Trace 2.0 or N-Trace 1.0"}),
        parameter<RvtraceParams, &RvtraceParams::mode>(
            {.name = "mode",
             .unit = Unit::Choice,
             .choices = modes,
             .basis = Basis::Documented,
             .meaning = "N-Trace: a message for each taken branch, or branch history"}),
        parameter<RvtraceParams, &RvtraceParams::sync_mode>({.name = "syncmode",
                                                             .unit = Unit::Choice,
                                                             .choices = sync_modes,
                                                             .basis = Basis::Documented,
                                                             .meaning = "What is counted between periodic syncs"}),
        parameter<RvtraceParams, &RvtraceParams::sync_max>(
            {.name = "syncmax",
             .max = 15,
             .basis = Basis::Documented,
             .meaning = "A periodic sync is due after 2^(syncmax + 4) of those"}),
        parameter<RvtraceParams, &RvtraceParams::src_bits>(
            {.name = "src_bits",
             .max = 12,
             .basis = Basis::Documented,
             .meaning = "Width of the field that holds the CPU's number in each message"}),
        parameter<RvtraceParams, &RvtraceParams::context>(
            {.name = "context",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "Trace the task's ID, which the scheduler writes to scontext"}),
        parameter<RvtraceParams, &RvtraceParams::timestamps>(
            {.name = "timestamp",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "Timestamps. Without --per-thread an event has them unless this is turned off"}),
        parameter<RvtraceParams, &RvtraceParams::implicit_return>(
            {.name = "implicit_return",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "Leave out the returns that a stack predicts"}),
        parameter<RvtraceParams, &RvtraceParams::repeats>(
            {.name = "repeats",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "N-Trace: count repeated branch messages, or repeated history"}),
        parameter<RvtraceParams, &RvtraceParams::extend_address>(
            {.name = "extend_address",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "N-Trace: leave out an address's leading ones"}),
        parameter<RvtraceParams, &RvtraceParams::full_address>(
            {.name = "full_address",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "E-Trace: send whole addresses, not differences"}),
        parameter<RvtraceParams, &RvtraceParams::stall>(
            {.name = "stall",
             .unit = Unit::Switch,
             .basis = Basis::Documented,
             .meaning = "Stall the CPU when the FIFO is full, and drop nothing"}),
    };
    return entries;
}

}  // namespace tracefab::os
