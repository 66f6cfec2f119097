#include "host/input_error.hpp"

namespace tracefab {

InputError::InputError(const std::string& place, const std::string& cause) : std::runtime_error(place + ": " + cause) {}

}  // namespace tracefab
