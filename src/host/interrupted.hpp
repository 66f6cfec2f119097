#pragma once

#include <stdexcept>

namespace tracefab {

/// SIGINT or SIGTERM ended the work.
struct Interrupted : std::runtime_error {
    explicit Interrupted(int number) : std::runtime_error("interrupted"), signal(number) {}

    int signal;
};

}  // namespace tracefab
