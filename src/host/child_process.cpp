#include "host/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

void require_start(bool succeeded) {
    if (!succeeded) {
        throw std::system_error(errno, std::generic_category(), "cannot start a process");
    }
}

bool print_only_to(int output) {
    std::signal(SIGPIPE, SIG_DFL);
    if (dup2(output, STDERR_FILENO) < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) {
        return false;
    }
    close(STDIN_FILENO);
    return open("/dev/null", O_RDONLY) == STDIN_FILENO;
}

/// Never unwinds: the destructors above it belong to the parent.
[[noreturn]] void be_the_child(const std::function<int()>& work, const ChildSetup& setup, pid_t parent) noexcept {
    if (const rlimit none{}; !setup.may_dump_core) {
        setrlimit(RLIMIT_CORE, &none);
    }
    if (setup.signals != nullptr) {
        setup.signals->release();
    }
    const bool is_wanted = setup.outlives_parent || (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent);
    _exit(is_wanted && (!setup.output || print_only_to(*setup.output)) ? work() : EXIT_FAILURE);
}

/// Leaves a zombie, so that the number cannot pass to another process. While SIGCHLD is ignored there is none, and the
/// ending is unknown.
std::optional<ChildProcess::Ending> ending_of(pid_t child, int manner) {
    siginfo_t info{};
    while (waitid(P_PID, child, &info, WEXITED | WNOWAIT | manner) != 0) {
        if (errno != EINTR) {
            return ChildProcess::Ending{};
        }
    }
    const ChildProcess::Ending ending{.by_signal = info.si_code != CLD_EXITED, .number = info.si_status};
    return info.si_pid != 0 ? std::optional(ending) : std::nullopt;
}

}  // namespace

pid_t start_process(const std::function<int()>& work, const ChildSetup& setup) {
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child >= 0 && setup.output) {
        setpgid(child, child);  // Both sides do it, since either may run first.
    }
    if (child == 0) {
        be_the_child(work, setup, parent);
    }
    return child;
}

int execute(std::vector<std::string> command, const char* advice) {
    constexpr int as_a_shell_says = 126;
    const std::string& name = command.front();
    // execvp() would hand a damaged program to the shell.
    (name.find('/') == std::string::npos ? execvp : execv)(name.c_str(), as_c_list(command).data());
    dprintf(STDERR_FILENO, "%s cannot be run: %s%s\n", name.c_str(), std::strerror(errno), advice);
    return as_a_shell_says;
}

ChildProcess::ChildProcess(const std::function<int()>& work, const ChildSetup& setup)
    : pid_(start_process(work, setup)) {
    require_start(pid_ > 0);
}

ChildProcess::ChildProcess(const std::function<int()>& work, const std::filesystem::path& output,
                           const HeldSignals& signals)
    : ChildProcess(
          work,
          {.signals = &signals,
           .output = Descriptor(open(output.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR))
                         .number()}) {}

ChildProcess::~ChildProcess() {
    kill();
    waitpid(pid_, nullptr, WNOHANG);
}

std::optional<ChildProcess::Ending> ChildProcess::ending() const {
    return ending_of(pid_, WNOHANG);
}

ChildProcess::Ending ChildProcess::wait() const {
    return ending_of(pid_, 0).value();
}

void ChildProcess::kill() const {
    if (siginfo_t ignored{}; waitid(P_PID, pid_, &ignored, WEXITED | WNOWAIT | WNOHANG) == 0) {
        ::kill(getpgid(pid_) == pid_ ? -pid_ : pid_, SIGKILL);
        wait();
    }
}

SocketPair::SocketPair() {
    std::array<int, 2> ends{};
    require_start(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0);
    ours = Descriptor(ends[0]);
    theirs = Descriptor(ends[1]);
}

BriefRun run_briefly(const std::vector<std::string>& command) {
    constexpr int patience_ms = 20'000;
    constexpr std::size_t most_output = 64 * kibibyte;
    const HeldSignals signals;
    std::array<int, 2> ends{};
    require_start(pipe2(ends.data(), O_CLOEXEC) == 0);
    const Descriptor ours(ends[0]);
    Descriptor theirs(ends[1]);
    const ChildProcess child([&command] { return execute(command); },
                             {.signals = &signals, .output = theirs.number(), .may_dump_core = false});
    theirs.close();
    std::string output;
    pollfd watched{.fd = ours.number(), .events = POLLIN};
    ssize_t size = 1;
    while (size > 0 && output.size() < most_output && poll(&watched, 1, patience_ms) > 0) {
        std::array<char, BUFSIZ> part{};
        size = read(watched.fd, part.data(), part.size());
        output.append(part.data(), std::max<ssize_t>(size, 0));
    }
    if (size != 0) {
        child.kill();
    }
    return {child.wait(), output};
}

}  // namespace tracefab
