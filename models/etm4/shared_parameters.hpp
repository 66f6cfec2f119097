// The parameters that an ETMv4 and an ETE both have.
#pragma once

#include "tracefab/base/parameters.hpp"
#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab::etm4 {

inline constexpr ParameterInfo fifo_size_info{.name = "fifo_size",
                                              .unit = Unit::Size,
                                              .min = longest_packet + 1,
                                              .max = mebibyte,
                                              .meaning = "Size of the output FIFO",
                                              .why_min = "the FIFO must be larger than a packet"};
inline constexpr ParameterInfo timestamp_spacing_info{
    .name = "timestamp_spacing",
    .unit = Unit::Cycles,
    .min = 1,
    .max = 1U << 24U,
    .meaning = "Least time from one timestamp to the next that TRCTSCTLR requests"};
inline constexpr ParameterInfo speculation_depth_info{
    .name = "speculation_depth",
    .max = 255,
    .meaning = "TRCIDR8. Above 0, it injects atoms of wrong paths, with commit, cancel and mispredict packets"};
inline constexpr ParameterInfo seed_info{.name = "seed", .max = UINT32_MAX, .meaning = "For the speculation"};

inline constexpr ParameterInfo loses_context_info = documented(switch_info(
    "loses_context", "Firmware asks the driver to save and restore it (arm,coresight-loses-context-with-cpu)"));

}  // namespace tracefab::etm4
