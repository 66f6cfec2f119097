// What every use of OpenCSD needs.
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include "files/trace_source.hpp"

namespace tracefab {

/// Adds a decoder for that tracer to the tree. `id` is set to the trace ID by which the tree knows it.
inline ocsd_err_t add_opencsd_decoder(dcd_tree_handle_t tree, int flags, const Etm4Registers& etm, unsigned char& id) {
    const auto filled = [&etm](auto configuration) {
        configuration.reg_configr = etm.trcconfigr;
        configuration.reg_traceidr = etm.trctraceidr;
        configuration.reg_idr0 = etm.trcidr0;
        configuration.reg_idr1 = etm.trcidr1;
        configuration.reg_idr2 = etm.trcidr2;
        configuration.reg_idr8 = etm.trcidr8;
        configuration.core_prof = profile_CortexA;
        return configuration;
    };
    if (etm.is_ete()) {
        ocsd_ete_cfg configuration = filled(ocsd_ete_cfg{});
        configuration.reg_devarch = etm.trcdevarch;
        configuration.arch_ver = ARCH_AA64;
        return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETE, flags, &configuration, &id);
    }
    ocsd_etmv4_cfg configuration = filled(ocsd_etmv4_cfg{});
    configuration.arch_ver = etm.implies_pointer_authentication() ? ARCH_V8r3 : ARCH_V8;
    return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &configuration, &id);
}

}  // namespace tracefab
