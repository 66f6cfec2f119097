#include "tracefab/trbe/trbe_params.hpp"

#include <array>

#include "tracefab/base/bus/atb.hpp"

namespace tracefab {
namespace {

constexpr std::array<std::string_view, 3> erratum_choices{"by_core", "off", "on"};

constexpr ParameterInfo erratum_info(std::string_view name, std::string_view meaning) {
    return documented(choice_info(name, erratum_choices, meaning));
}

constexpr ParameterInfo size_info(std::string_view name, std::uint64_t least, std::uint64_t most,
                                  std::string_view meaning) {
    return {.name = name, .unit = Unit::Size, .min = least, .max = most, .power_of_two = true, .meaning = meaning};
}

}  // namespace

ParameterTable<TrbeParams> TrbeParams::table() {
    using P = TrbeParams;
    static constexpr std::array entries{
        parameter<P, &P::core>(documented(
            choice_info("core", armv9::core_names, "Sets the errata. In a platform, the default is its ETE's"))),
        parameter<P, &P::revision>(documented({.name = "revision",
                                               .unit = Unit::Hex,
                                               .max = 0xFF,
                                               .meaning = "Of the core: 0x21 is r2p1. The same holds"})),
        parameter<P, &P::width>(atb_width("width", "Width of the input")),
        parameter<P, &P::memory_width>({.name = "memory_width",
                                        .unit = Unit::Bits,
                                        .min = 64,
                                        .max = 256,
                                        .power_of_two = true,
                                        .meaning = "Width of the AXI port"}),
        parameter<P, &P::fifo_size>(size_info("fifo_size", 64, 64 * kibibyte, "Trace that it holds before it writes")),
        parameter<P, &P::burst_size>(
            size_info("burst_size", 32, 512, "Of a write; at most 16 beats, and half of the FIFO")),
        parameter<P, &P::outstanding_writes>(
            {.name = "outstanding_writes", .min = 1, .max = 64, .meaning = "Bursts that may await their response"}),
        parameter<P, &P::alignment>(
            size_info("alignment", 16, 2 * kibibyte, "What TRBIDR asks of the pointer that software writes")),
        parameter<P, &P::interrupt_latency>(
            duration_info("interrupt_latency", seconds(1), "From the rise of its interrupt until the CPU can take it")),
        parameter<P, &P::sync_on_enable>(switch_info("sync_on_enable", "Asks the ETE for a sync when it is enabled")),
        parameter<P, &P::overwrite>(erratum_info(
            "erratum_overwrite", "2119858 and 2139208: once full in Fill mode, it writes 256 more bytes at the base")),
        parameter<P, &P::out_of_range>(erratum_info(
            "erratum_out_of_range", "2224489 and 2253138: once full in Fill mode, it writes 64 bytes past the limit")),
        parameter<P, &P::tsb_failure>(
            erratum_info("erratum_tsb_failure", "2054223 and 2067961: a TSB CSYNC works only straight after another")),
        parameter<P, &P::ignored_writes>(erratum_info(
            "erratum_ignored_writes",
            "2064142: just after a disable, it ignores writes to its registers until a TSB CSYNC and a DSB")),
        parameter<P, &P::early_change>(
            erratum_info("erratum_early_change",
                         "2038923: a write to TRFCR before the second ISB after an enable corrupts a burst")),
        parameter<P, &P::corrupt_data>(
            erratum_info("erratum_corrupt_data", "1902691: it corrupts the first burst of every 4 KiB")),
    };
    return entries;
}

armv9::TrbeErrata TrbeParams::errata() const {
    const auto chosen = [](Erratum choice, bool of_core) {
        return choice == Erratum::ByCore ? of_core : choice == Erratum::On;
    };
    const armv9::TrbeErrata usual = armv9::errata_of(core, revision);
    return {chosen(overwrite, usual.overwrite),       chosen(out_of_range, usual.out_of_range),
            chosen(tsb_failure, usual.tsb_failure),   chosen(ignored_writes, usual.ignored_writes),
            chosen(early_change, usual.early_change), chosen(corrupt_data, usual.corrupt_data)};
}

}  // namespace tracefab
