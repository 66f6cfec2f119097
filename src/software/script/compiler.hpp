#pragma once

#include "software/script/program.hpp"
#include "software/script/source.hpp"

namespace tracefab::script {

/// Throws InputError for every fault that does not depend on a variable.
Program compile(const Source& source, const AddressMap& map);

}  // namespace tracefab::script
