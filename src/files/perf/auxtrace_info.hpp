#pragma once

#include <cstdint>
#include <optional>

#include "files/perf/records.hpp"
#include "host/binary_file.hpp"

namespace tracefab::perf {

/// Takes the tracers from the body of an AUXTRACE_INFO record into `event`, whose config RISC-V's need. Returns the
/// type of the event that they belong to, if it says. Throws NoTrace if they are of another kind.
std::optional<std::uint32_t> take_auxtrace_info(ByteCursor& body, Event& event);

}  // namespace tracefab::perf
