#pragma once

#include <string>

#include "host/input_error.hpp"

namespace tracefab::test {

/// The message of the InputError that `action` throws, or "accepted".
template <class Action>
std::string refusal_of(Action&& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

}  // namespace tracefab::test
