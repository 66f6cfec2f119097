// What every use of OpenCSD needs.
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>
#ifdef TRACEFAB_SANITIZE
#include <sanitizer/lsan_interface.h>
#endif

#include "files/trace_source.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab {

/// Adds a decoder for that tracer to the tree. `id` is set to the trace ID by which the tree knows it.
inline ocsd_err_t add_opencsd_decoder(dcd_tree_handle_t tree, int flags, const Etm4Registers& etm, unsigned char& id,
                                      CoreKind core = CoreKind::Usual) {
    ocsd_etmv4_cfg configuration{};
    configuration.reg_configr = etm.trcconfigr;
    configuration.reg_traceidr = etm.trctraceidr;
    configuration.reg_idr0 = etm.trcidr0;
    configuration.reg_idr1 = etm.trcidr1;
    configuration.reg_idr2 = etm.trcidr2;
    configuration.reg_idr8 = etm.trcidr8;
    configuration.core_prof = core == CoreKind::Microcontroller ? profile_CortexM : profile_CortexA;
    configuration.arch_ver =
        etm.implies_pointer_authentication() || core == CoreKind::WithPointerAuthentication ? ARCH_V8r3 : ARCH_V8;
    if (etm.is_ete()) {
        // OpenCSD reads an ETE as an ETMv4 of version 5, and release 1.3.3 lets us watch its packets only by that name.
        constexpr Field major_in_devarch{12, 4};
        constexpr Field minor_in_devarch{16, 4};
        constexpr Field major_in_idr1{8, 4};
        constexpr Field minor_in_idr1{4, 4};
        configuration.reg_idr1 = major_in_idr1.of(major_in_devarch.get(etm.trcdevarch)) |
                                 minor_in_idr1.of(minor_in_devarch.get(etm.trcdevarch));
        configuration.arch_ver = ARCH_AA64;
    }
    return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &configuration, &id);
}

inline ocsd_err_t send_elements_to(dcd_tree_handle_t tree, FnTraceElemIn callback, const void* context) {
#ifdef TRACEFAB_SANITIZE
    const __lsan::ScopedDisabler leak_in_opencsd;  // Release 1.3.3 never frees the 32 bytes that this takes.
#endif
    return ocsd_dt_set_gen_elem_outfn(tree, callback, context);
}

}  // namespace tracefab
