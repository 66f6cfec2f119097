// A RISC-V encoder as a device of a snapshot. OpenCSD's format has none, so the type is our own.
#pragma once

#include <string>

#include "files/snapshot/ini_file.hpp"
#include "files/trace_source.hpp"

namespace tracefab {

std::string encoder_ini(const std::string& name, const RiscvSource& source);

bool is_riscv_encoder(const IniFile& device);
RiscvSource read_encoder(const IniFile& device, bool framed);

}  // namespace tracefab
