// What the drivers of an ETE and of a TRBE both know of their core.
#pragma once

#include "software/linux/linux_machine.hpp"
#include "tracefab/base/registers/trace_filter.hpp"
#include "tracefab/etm4/ete.hpp"

namespace tracefab::os {

/// Those that the kernel works round, which it tells from the core's MIDR.
inline armv9::TrbeErrata known_errata(const PlatformDescription& firmware, const DriverParams& driver, CpuId cpu) {
    const auto core = firmware.source_of(cpu)->params<EteParams>();
    return driver.trbe_workarounds ? armv9::errata_of(core.core, core.revision) : armv9::TrbeErrata{};
}

inline void synchronise_trace(Processor& cpu, const armv9::TrbeErrata& errata) {
    if (errata.tsb_failure) {
        cpu.execute(Barrier::Trace);
    }
    cpu.execute(Barrier::Trace);
}

/// Returns what TRFCR was.
inline std::uint64_t prohibit_trace(Processor& cpu) {
    const std::uint64_t before = cpu.read(trace_filter::trfcr.system);
    cpu.write(trace_filter::trfcr.system, before & ~std::uint64_t{trace_filter::any_level});
    return before;
}

}  // namespace tracefab::os
