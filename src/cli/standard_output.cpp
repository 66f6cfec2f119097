#include "cli/standard_output.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <iostream>

#include "host/input_error.hpp"
#include "text/wording.hpp"

namespace tracefab::cli {

StandardOutput::StandardOutput() : original_(std::cout.rdbuf(this)) {}

StandardOutput::~StandardOutput() {
    std::cout.rdbuf(original_);
}

void StandardOutput::finish() {
    sync();
    if (error_ != 0 && error_ != EPIPE) {
        throw InputError("standard output", std::strerror(error_));
    }
}

StandardOutput::int_type StandardOutput::overflow(int_type letter) {
    const char text = traits_type::to_char_type(letter);
    return letter == traits_type::eof() || xsputn(&text, 1) == 1 ? traits_type::not_eof(letter) : traits_type::eof();
}

std::streamsize StandardOutput::xsputn(const char* text, std::streamsize size) {
    const std::streamsize written = original_->sputn(text, size);
    note(written != size);
    return written;
}

int StandardOutput::sync() {
    const int result = original_->pubsync();
    note(result != 0);
    return result;
}

void StandardOutput::note(bool has_failed) {
    if (has_failed && error_ == 0) {
        error_ = errno;
    }
}

std::string with_colour(const std::string& text) {
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    const bool is_wanted = isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
                           terminal != nullptr && std::string_view(terminal) != "dumb";
    return is_wanted ? text : without_marks(text);
}

}  // namespace tracefab::cli
