#pragma once

#include "workload/import/importer.hpp"

namespace tracefab::imports {

/// Makes a recording of a CSV or Tarmac log. Throws InputError.
Result import_log(const Options& options);

}  // namespace tracefab::imports
