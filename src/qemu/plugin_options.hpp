// The arguments that every plugin of ours takes.
#pragma once

#include <span>
#include <string_view>

namespace tracefab::qemu {

/// The version of QEMU's interface that the plugin is to declare. It comes last.
inline constexpr std::string_view version_argument = "api=";

/// With this, the plugin ends QEMU as soon as it is loaded, with one of these statuses.
inline constexpr std::string_view trial_argument = "trial=";
inline constexpr int trial_passed = 77;
inline constexpr int trial_too_new = 78;

/// What follows `name`, or null.
inline const char* argument_in(std::span<char*> arguments, std::string_view name) {
    for (const char* argument : arguments) {
        if (std::string_view(argument).starts_with(name)) {
            return argument + name.size();
        }
    }
    return nullptr;
}

}  // namespace tracefab::qemu
