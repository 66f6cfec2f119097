#include "host/status_line.hpp"

#include <unistd.h>

#include <iostream>

namespace tracefab {
namespace {

/// A job in the background would write over the user's prompt.
bool is_in_background() {
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

}  // namespace

StatusLine::StatusLine() : is_on_terminal_(isatty(STDERR_FILENO) != 0) {}

StatusLine::~StatusLine() {
    if (width_ != 0) {
        draw("");
    }
}

void StatusLine::draw(const std::string& text) {
    if (!is_on_terminal_ || is_in_background()) {
        return;
    }
    // Blanks need no escape sequence. They also cover the "^C" that the terminal echoes after the text.
    constexpr std::size_t echo_width = 2;
    std::cerr << "\r" + std::string(width_, ' ') + "\r" + text;
    width_ = text.size() + echo_width;
}

}  // namespace tracefab
