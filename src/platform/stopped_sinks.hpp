#pragma once

#include "platform/platform.hpp"

namespace tracefab {

/// Logs a misuse whenever software enables a source whose trace can only reach a TMC that has stopped.
void watch_for_stopped_sinks(const Platform& platform);

}  // namespace tracefab
