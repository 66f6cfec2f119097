// For programs that say Register for GeneralRegister. It cannot be included together with base/register.hpp.
#pragma once

#include "tracefab/formats/isa/stack_moves.hpp"

namespace tracefab {

using Register = GeneralRegister;

}  // namespace tracefab
