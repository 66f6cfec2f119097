// The device trees of tests/data, compiled by dtc.
#pragma once

#include <string>

#include "platform/device_tree/import.hpp"

namespace tracefab::test {

/// board.dts with the fragments after it.
std::string board_blob(const std::string& fragments = "", const std::string& dtc_options = "");
std::string old_ports_blob();
std::string riscv_blob(const std::string& fragments = "");

/// From a file called "t.dtb".
dt::ImportedPlatform import_blob(const std::string& blob, const dt::ImportOptions& options = {});

}  // namespace tracefab::test
