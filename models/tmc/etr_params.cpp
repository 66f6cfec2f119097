#include "tracefab/tmc/etr_params.hpp"

namespace tracefab {

ParameterTable<EtrParams> EtrParams::table() {
    static constexpr std::array common = common_table<EtrParams>();
    static constexpr std::array<std::string_view, 2> generations{"soc400", "soc600"};
    static constexpr std::array<std::string_view, 2> read_policies{"always", "unless_write_waits"};
    static constexpr std::array<std::string_view, 2> early_enables{"waits", "resumes"};
    static constexpr std::array entries{
        common[0],
        common[1],
        common[2],
        common[3],
        common[4],
        common[5],
        parameter<EtrParams, &EtrParams::write_buffer>({.name = "write_buffer",
                                                        .min = 4,
                                                        .max = 128,
                                                        .power_of_two = true,
                                                        .meaning = "Entries of the write buffer, each a memory word",
                                                        .why_min = "it must hold a frame"}),
        parameter<EtrParams, &EtrParams::outstanding_writes>(
            {.name = "outstanding_writes", .min = 1, .max = 32, .meaning = "Bursts that may await their response"}),
        parameter<EtrParams, &EtrParams::generation>(documented(
            choice_info("generation", generations,
                        "SoC-600 keeps its pointers and Full when enabled, and has no scatter-gather and no lock"))),
        parameter<EtrParams, &EtrParams::address_width>(
            {.name = "address_width",
             .unit = Unit::Bits,
             .min = 32,
             .max = 52,
             .multiple_of = 4,
             .meaning = "Width of a SoC-600 ETR's addresses; a SoC-400 always has 40 bits"}),
        parameter<EtrParams, &EtrParams::read_ready>(choice_info(
            "read_ready", read_policies, "Whether it takes read data while one of its writes waits to be accepted")),
        parameter<EtrParams, &EtrParams::early_enable>(
            choice_info("early_enable", early_enables,
                        "Enabled while still disabling, it waits and starts afresh, or resumes with its old pointers")),
        parameter<EtrParams, &EtrParams::scatter_gather>(
            documented(switch_info("scatter_gather", "Firmware lets Linux use scatter-gather (arm,scatter-gather)"))),
        parameter<EtrParams, &EtrParams::iommu>(documented(switch_info(
            "iommu", "Firmware puts it behind an IOMMU, so Linux tries a flat buffer first. Nothing is translated"))),
        parameter<EtrParams, &EtrParams::max_burst>(
            {.name = "max_burst",
             .min = 1,
             .max = 16,
             .basis = Basis::Documented,
             .meaning = "Beats that Linux allows in a burst (arm,max-burst-size, plus one)"}),
        parameter<EtrParams, &EtrParams::coherent>(
            switch_info("coherent", "Firmware says that CPUs see its writes without cache maintenance (dma-coherent)")),
        parameter<EtrParams, &EtrParams::buffer_size>(
            {.name = "buffer_size",
             .unit = Unit::Size,
             .max = 4 * gibibyte - 1,
             .basis = Basis::Documented,
             .meaning = "The size that firmware gives Linux for its buffers (arm,buffer-size), or 0 for none"})};
    return entries;
}

}  // namespace tracefab
