// What every use of OpenCSD needs.
#pragma once

#include <opencsd/c_api/opencsd_c_api.h>

#include "files/trace_source.hpp"

namespace tracefab {

inline ocsd_etmv4_cfg opencsd_configuration(const Etm4Registers& etm) {
    ocsd_etmv4_cfg configuration{};
    configuration.reg_configr = etm.trcconfigr;
    configuration.reg_traceidr = etm.trctraceidr;
    configuration.reg_idr0 = etm.trcidr0;
    configuration.reg_idr1 = etm.trcidr1;
    configuration.reg_idr2 = etm.trcidr2;
    configuration.reg_idr8 = etm.trcidr8;
    configuration.arch_ver = etm.implies_pointer_authentication() ? ARCH_V8r3 : ARCH_V8;
    configuration.core_prof = profile_CortexA;
    return configuration;
}

}  // namespace tracefab
