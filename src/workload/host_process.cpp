#include "workload/host_process.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "config/input_error.hpp"
#include "tracefab/formats/types.hpp"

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

void fail_to_make_shared_memory(const std::string& name, std::uint64_t size, int cause) {
    if (cause == EFBIG) {
        throw InputError(
            name, fmt::format("it counts as a file of {} KiB, which is over the limit on file size; see ulimit -f",
                              divide_up(size, kibibyte)));
    }
    throw std::system_error(cause, std::generic_category(), "cannot make " + name);
}

std::vector<char*> as_c_list(std::vector<std::string>& texts) {
    std::vector<char*> list(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), list.begin(), [](std::string& text) { return text.data(); });
    return list;
}

}  // namespace tracefab
