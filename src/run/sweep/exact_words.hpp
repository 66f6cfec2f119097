#pragma once

#include <span>
#include <string>

namespace tracefab::sweep {

/// One line that bash splits into just these words, whatever they hold.
std::string command_line(std::span<const std::string> words);

}  // namespace tracefab::sweep
