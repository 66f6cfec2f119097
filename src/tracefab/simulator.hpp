// The simulator as a library: the whole program, with further types of component. Link with tracefab::simulator.
#pragma once

#include <initializer_list>

#include "cli/program.hpp"
#include "platform/model.hpp"
#include "software/linux/coresight/sink.hpp"
#include "software/linux/coresight/source_driver.hpp"

namespace tracefab {

/// Does what the program tracefab does with these arguments, and returns its exit status.
/// Platforms may use `more_types` beside the shipped ones.
inline int main(int argc, char** argv, std::initializer_list<ComponentType> more_types) {
    // The linked target defines TRACEFAB_PREFIX, since a user's program does not lie beside our files.
    return cli::run_program(argc, argv, {.prefix = TRACEFAB_PREFIX, .program = argv[0]}, more_types);
}

}  // namespace tracefab
