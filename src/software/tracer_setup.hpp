#pragma once

#include "files/trace_source.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab {

/// What a decoder needs to know of an ETM, as it stands.
inline Etm4Registers setup_of(const RegisterFile& etm) {
    const bool is_ete = etm4::id1_major_version.get(etm.peek(etm4::idr[1].offset)) == etm4::version_of_ete;
    return {.trcconfigr = etm.peek(etm4::configr.offset),
            .trctraceidr = etm.peek(etm4::traceidr.offset),
            .trcidr0 = etm.peek(etm4::idr[0].offset),
            .trcidr1 = etm.peek(etm4::idr[1].offset),
            .trcidr2 = etm.peek(etm4::idr[2].offset),
            .trcidr8 = etm.peek(etm4::idr_speculation.offset),
            .trcauthstatus = etm.peek(management::authstatus.offset),
            .trcdevarch = is_ete ? etm.peek(management::devarch.offset) : 0};
}

}  // namespace tracefab
