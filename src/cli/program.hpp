#pragma once

#include "catalogue/installation.hpp"

namespace tracefab::cli {

/// Performs the verb that the arguments name, and returns the exit status. A process calls it once.
int run_program(int argc, char** argv, const Installation& installation, ComponentTypes more_types = {});

/// What came with the running program, for the verbs.
const Installation& this_program();

}  // namespace tracefab::cli
