#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace tracefab::qemu {

/// The environment to start QEMU with, so that its program gets `wanted`. What the host's loader or QEMU would act on
/// is added to QEMU's `options` instead, unless it has a comma, which -E cannot pass.
inline std::vector<std::string> hand_over_environment(std::vector<std::string> wanted, bool qemu_reverses,
                                                      std::vector<std::string>& options) {
    const auto needs_option = [](const std::string& variable) {
        return (variable.starts_with("LD_") || variable.starts_with("QEMU_")) &&
               variable.find(',') == std::string::npos && variable.find('=') != std::string::npos;
    };
    // Every QEMU puts what -E gives in front of the rest.
    std::reverse(wanted.begin(), wanted.end());
    for (const std::string& variable : wanted) {
        if (needs_option(variable)) {
            options.insert(options.end(), {"-E", variable});
        }
    }
    std::erase_if(wanted, needs_option);
    if (!qemu_reverses) {
        std::reverse(wanted.begin(), wanted.end());
    }
    return wanted;
}

}  // namespace tracefab::qemu
