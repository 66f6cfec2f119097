#include "host/host_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "host/input_error.hpp"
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
    std::error_code ignored;
    return std::filesystem::is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0;
}

BriefRun run_briefly(std::vector<std::string> command) {
    constexpr int patience_ms = 20'000;
    constexpr std::size_t most_output = 64 * kibibyte;
    const std::vector<char*> argv = as_c_list(command);
    const HeldSignals signals;
    std::array<int, 2> ends{};
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
    }
    if (child == 0) {
        const rlimit no_core{};
        setrlimit(RLIMIT_CORE, &no_core);
        setsid();  // Ctrl-C is ours to take, and would look like a fault of the program.
        signals.release();
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        execv(argv.front(), argv.data());
        std::perror("it cannot be run");
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    BriefRun run{};
    pollfd output{.fd = ends[0], .events = POLLIN};
    ssize_t size = 1;
    while (size > 0 && run.output.size() < most_output && poll(&output, 1, patience_ms) > 0) {
        std::array<char, BUFSIZ> part{};
        size = read(ends[0], part.data(), part.size());
        run.output.append(part.data(), std::max<ssize_t>(size, 0));
    }
    close(ends[0]);
    if (size != 0) {
        kill(child, SIGKILL);
    }
    while (waitpid(child, &run.status, 0) < 0 && errno == EINTR) {
    }
    return run;
}

std::vector<char*> as_c_list(std::vector<std::string>& texts) {
    std::vector<char*> list(texts.size() + 1);
    std::transform(texts.begin(), texts.end(), list.begin(), [](std::string& text) { return text.data(); });
    return list;
}

}  // namespace tracefab
