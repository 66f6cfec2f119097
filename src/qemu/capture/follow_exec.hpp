// QEMU passes an exec to the host, which cannot run the new program. So the plugin runs a new QEMU in its place.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <string>
#include <vector>

#include "qemu/capture/environment.hpp"
#include "qemu/capture/plugin_state.hpp"

namespace tracefab::qemu {

/// What SystemCall attaches to an execve.
inline std::string describe_exec(const SystemCall& call) {
    const auto path = process.memory.text(call.arguments[argument::execve_path]);
    if (!path || path->size() >= PATH_MAX) {
        return {};
    }
    std::array<char, PATH_MAX> on_host{};
    return *path + '\0' + (realpath(path->c_str(), on_host.data()) != nullptr ? on_host.data() : "");
}

inline std::vector<char*> pointers_to(std::vector<std::string>& texts) {
    std::vector<char*> list(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), list.begin(), [](std::string& text) { return text.data(); });
    return list;
}

/// Returns if the reader has given no command, or the exec fails.
inline void follow_exec(const SystemCall& call) {
    Ring& ring = task.writer.ring();
    std::vector<std::string> command;
    for (const char* word = ring.exec_command.data(); *word != '\0'; word += command.back().size() + 1) {
        command.emplace_back(word);
    }
    if (command.empty()) {
        return;
    }
    auto arguments = process.memory.texts(call.arguments[argument::execve_arguments]);
    auto environment = process.memory.texts(call.arguments[argument::execve_environment]);
    if (!arguments || !environment) {
        return;
    }
    const std::string program = command.back();
    command.pop_back();
    *environment = hand_over_environment(*environment, process.board->qemu_reverses_environment, command);
    arguments->resize(std::max<std::size_t>(arguments->size(), 1));
    command.insert(command.end(), {"-0", arguments->front(), "--", program});
    command.insert(command.end(), arguments->begin() + 1, arguments->end());

    ring.owner = 0;  // The task does not end here.
    execve(command.front().c_str(), pointers_to(command).data(), pointers_to(*environment).data());
    ring.owner = gettid();
}

}  // namespace tracefab::qemu
