#include "tracefab/etm4/ete.hpp"

#include <array>

#include "tracefab/base/management.hpp"
#include "tracefab/etm4/ete_registers.hpp"
#include "tracefab/etm4/shared_parameters.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab {
namespace {

/// All are assumed, since no dump of a real core's was found. They give it the resources of our ETMv4, and no stall.
constexpr etm4::Features ete_features{0x28000EA1, 0x4100FFF0, 0xC0001088, 0x017B0004, 0x11170004, 0x280709FF, 0, 0};

Etm4Params shared_part_of(const EteParams& params) {
    return {.width = params.width,
            .fifo_size = params.fifo_size,
            .timestamp_spacing = params.timestamp_spacing,
            .speculation_depth = params.speculation_depth,
            .seed = params.seed};
}

etm4::Design design_of(const EteParams& params) {
    etm4::Design design{.features = ete_features, .source_addresses = params.source_addresses};
    design.features[0] |= etm4::id0_timestamp_markers.when(params.timestamp_markers);
    return design;
}

}  // namespace

ParameterTable<EteParams> EteParams::table() {
    using P = EteParams;
    static constexpr std::array entries{
        parameter<P, &P::core>(documented(
            choice_info("core", armv9::core_names, "With the revision, it sets MIDR and the errata of a TRBE"))),
        parameter<P, &P::revision>(
            {.name = "revision", .unit = Unit::Hex, .max = 0xFF, .meaning = "Of the core: 0x21 is r2p1"}),
        parameter<P, &P::width>(atb_width("width", "Width of the output")),
        parameter<P, &P::fifo_size>(etm4::fifo_size_info),
        parameter<P, &P::timestamp_spacing>(etm4::timestamp_spacing_info),
        parameter<P, &P::source_addresses>(switch_info(
            "source_addresses",
            "Sends the address of a taken branch in place of the atoms of two or more before it that were not taken")),
        parameter<P, &P::timestamp_markers>(
            switch_info("timestamp_markers", "Makes it an ETE 1.1, which sends a marker before each timestamp")),
        parameter<P, &P::speculation_depth>(etm4::speculation_depth_info),
        parameter<P, &P::seed>(etm4::seed_info),
        parameter<P, &P::loses_context>(etm4::loses_context_info),
    };
    return entries;
}

const ArchitectureLevel& EteParams::level() {
    return aarch64::armv9_0;
}

Ete::Ete(const sc_core::sc_module_name& name, const EteParams& params, ClockDomain& clock)
    : Etm4(name, shared_part_of(checked(static_cast<const char*>(name), params)), clock, design_of(params)) {
    using namespace management;
    RegisterFile& file = system_registers();
    file.add(ete::rsr);
    add_setting(ete::extinselr);
    add_os_lock(ete::oslar, ete::os_lock_is_the_cores);
    add_claim_tags(file);
    file.add(authstatus, non_secure_non_invasive.of(debug_allowed));
    file.add(devarch, ete::architecture | etm4::devarch_revision.of(params.timestamp_markers ? 1 : 0));
    file.add(devid);
    add_filter_registers();
    allow({.user = false, .kernel = false});
}

void Ete::on_reset(Loss cause) {
    Etm4::on_reset(cause);
    follow_filter();
}

void Ete::add_filter_registers() {
    using namespace trace_filter;
    RegisterFile& file = system_registers();
    file.add(trfcr).on_write([this](std::uint32_t /*value*/) { follow_filter(); });
    file.add(trfcr_el2)
        .value([this, &file] { return file[kernel_level() == KernelLevel::El2 ? trfcr : trfcr_el2]; })
        .on_write([this, &file](std::uint32_t /*value*/) {
            if (kernel_level() == KernelLevel::El2) {
                file[trfcr] = file[trfcr_el2];
                follow_filter();
            }
        });
    file.add(trfcr_el12);
}

void Ete::follow_filter() {
    using namespace trace_filter;
    const std::uint32_t control = system_registers()[trfcr];
    allow({allow_user.is_set(control), allow_kernel.is_set(control), show_el2_context.is_set(control)});
}

}  // namespace tracefab
