#include "host/child_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace tracefab {
namespace {

bool reopen(int descriptor, const char* file, int flags) {
    const int opened = open(file, flags, S_IRUSR | S_IWUSR);
    return opened == descriptor || (opened >= 0 && dup2(opened, descriptor) >= 0 && close(opened) == 0);
}

/// Never unwinds: the destructors above it belong to the parent.
[[noreturn]] void be_the_child(const std::function<int()>& work, const std::filesystem::path& output,
                               pid_t parent) noexcept {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGPIPE, SIG_DFL);
    if (getppid() != parent || !reopen(STDIN_FILENO, "/dev/null", O_RDONLY) ||
        !reopen(STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_APPEND) ||
        dup2(STDOUT_FILENO, STDERR_FILENO) < 0) {
        _exit(EXIT_FAILURE);
    }
    _exit(work());
}

}  // namespace

ChildProcess::ChildProcess(const std::function<int()>& work, const std::filesystem::path& output,
                           const HeldSignals& signals) {
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a process");
    }
    // Both sides do it, since either may run first.
    setpgid(pid_, pid_);
    if (pid_ == 0) {
        signals.release();
        be_the_child(work, output, parent);
    }
}

ChildProcess::~ChildProcess() {
    kill(-pid_, SIGKILL);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
}

std::optional<ChildProcess::Ending> ChildProcess::ending() const {
    // It stays a zombie until the destructor, so that its number cannot pass to another process.
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == 0) {
        return std::nullopt;
    }
    return Ending{.by_signal = info.si_code != CLD_EXITED, .number = info.si_status};
}

}  // namespace tracefab
