// Users' text as words of a shell command.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tracefab {

/// For any POSIX shell. Control characters stay as they are.
std::string single_quoted(std::string_view text);
/// For bash, and safe to print: on one line, and quoted only if it must be.
std::string shell_word(std::string_view text);
/// One line that bash splits into just these words, whatever they hold.
std::string command_line(std::span<const std::string> words);

}  // namespace tracefab
