#include "host/host_process.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "host/folders.hpp"

namespace tracefab {

HeldSignals::HeldSignals() {
    sigemptyset(&held_);
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) {
        sigaddset(&held_, signal);
    }
    sigprocmask(SIG_BLOCK, &held_, &old_mask_);
    // While SIGCHLD is ignored, a child's status is thrown away.
    struct sigaction by_default {};
    by_default.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &by_default, &old_child_action_);
}

HeldSignals::~HeldSignals() {
    release();
}

void HeldSignals::release() const {
    sigaction(SIGCHLD, &old_child_action_, nullptr);
    sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
}

std::optional<int> HeldSignals::wait(std::chrono::milliseconds longest) const {
    const auto whole = std::chrono::floor<std::chrono::seconds>(longest);
    const timespec timeout{whole.count(), std::chrono::nanoseconds(longest - whole).count()};
    const int signal = sigtimedwait(&held_, nullptr, &timeout);
    return signal == SIGINT || signal == SIGTERM ? std::optional(signal) : std::nullopt;
}

std::vector<std::filesystem::path> search_folders() {
    const char* const path = std::getenv("PATH");
    std::istringstream text(path != nullptr ? path : "/usr/bin:/bin");
    std::vector<std::filesystem::path> folders;
    for (std::string folder; std::getline(text, folder, ':');) {
        folders.emplace_back(folder);
    }
    return folders;
}

bool is_executable(const std::filesystem::path& file) {
    return is_file(file) && access(file.c_str(), X_OK) == 0;
}

std::vector<char*> as_c_list(std::vector<std::string>& texts) {
    std::vector<char*> list(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), list.begin(), [](std::string& text) { return text.data(); });
    return list;
}

}  // namespace tracefab
