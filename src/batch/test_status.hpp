#pragma once

#include <cstdint>

namespace tracefab {

/// How a run in a process of its own ended: a config of a suite, or a point of a sweep, which is never skipped.
enum class TestStatus : std::uint8_t { Passed, Failed, BadInput, Crashed, Skipped };

}  // namespace tracefab
