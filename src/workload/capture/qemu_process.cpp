#include "workload/capture/qemu_process.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>
#include <system_error>

#include "qemu/capture/targets.hpp"

namespace tracefab {
namespace {

/// QEMU lays out a reserved space by its size alone. A third of this is where 7.2 begins to load for AArch64.
std::uint64_t guest_address_space() {
    constexpr std::uint64_t wanted = 0xFF'0000'0000;
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    return std::min(wanted, round_down(limit.rlim_cur / 2, mebibyte));
}

/// A child's ID cannot pass to another process before we have reaped it.
void kill_own_children() {
    std::error_code failure;
    for (std::filesystem::directory_iterator entry("/proc", failure), end; entry != end; entry.increment(failure)) {
        const pid_t pid = std::atoi(entry->path().filename().c_str());
        siginfo_t ignored{};
        if (pid > 0 && waitid(P_PID, pid, &ignored, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0) {
            kill(pid, SIGKILL);
        }
    }
}

/// Reports until no child is left, or the other end of the socket closes. Returns whether any is left.
bool report_on_children(int socket, pid_t first, pid_t reader, const sigset_t& blocked) {
    using Kind = QemuProcesses::Report::Kind;
    const auto tell = [&](const QemuProcesses::Report& report) {
        send(socket, &report, sizeof(report), MSG_NOSIGNAL);
        if (getppid() == reader) {
            kill(reader, SIGCHLD);
        }
    };
    const int signals = signalfd(-1, &blocked, SFD_NONBLOCK);
    std::array<pollfd, 2> watched{{{.fd = socket, .events = POLLIN}, {.fd = signals, .events = POLLIN}}};
    while (signals >= 0 && watched.front().revents == 0) {
        for (signalfd_siginfo info{}; read(signals, &info, sizeof(info)) > 0;) {
            if (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM) {
                tell({Kind::Interrupted, 0, static_cast<int>(info.ssi_signo)});
            }
        }
        int status = 0;
        const pid_t pid = waitpid(-1, &status, WNOHANG | __WALL);
        if (pid < 0) {
            return false;
        }
        if (pid > 0) {
            tell({pid == first ? Kind::FirstEnded : Kind::OrphanEnded, pid, status});
            first = pid == first ? 0 : first;
        } else {
            poll(watched.data(), watched.size(), -1);
        }
    }
    return true;
}

int be_the_keeper(SocketPair& sockets, pid_t reader, const std::vector<std::string>& command,
                  std::vector<std::string> environment, const HeldSignals& signals) {
    sockets.ours.close();
    sigset_t all{};
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, nullptr);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::vector<char*> variables = as_c_list(environment);
    environ = variables.data();
    // QEMU would drop a core file of a crashed guest into the current folder.
    const pid_t first = start_process([&] { return execute(command); }, {.signals = &signals, .may_dump_core = false});
    // Each death can hand us new children.
    for (bool any_left = report_on_children(sockets.theirs.number(), first, reader, all); any_left;) {
        kill_own_children();
        any_left = waitpid(-1, nullptr, __WALL) > 0;
        while (waitpid(-1, nullptr, WNOHANG | __WALL) > 0) {
        }
    }
    return EXIT_SUCCESS;
}

}  // namespace

std::vector<std::string> qemu_command(const CapturedProgram& guest, const Emulator& emulator, const SharedBoard& board,
                                      qemu::RingNumber ring) {
    const std::string plugin = emulator.qemu.plugin_option(
        fmt::format("{}{},{}{}", qemu::board_argument, board.path(), qemu::ring_argument, ring));
    std::vector<std::string> command{
        emulator.qemu.program, "-cpu", std::string(qemu::cpu_for(emulator.level)), "-seed", "1", "-plugin", plugin};
    if (emulator.qemu.has_random_layout()) {
        command.insert(command.end(), {"-R", fmt::format("{:#x}", guest_address_space())});
    }
    if (guest.sysroot) {
        command.insert(command.end(), {"-L", *guest.sysroot});
    }
    return command;
}

QemuProcesses::QemuProcesses(const std::vector<std::string>& command, std::vector<std::string> environment,
                             const HeldSignals& signals)
    : keeper_(
          [&, reader = getpid()] { return be_the_keeper(sockets_, reader, command, std::move(environment), signals); },
          {.outlives_parent = true}) {
    sockets_.theirs.close();
}

QemuProcesses::~QemuProcesses() {
    kill();
}

std::vector<QemuProcesses::Report> QemuProcesses::news() {
    std::vector<Report> reports;
    while (!are_gone_) {
        Report report{};
        const ssize_t size = recv(sockets_.ours.number(), &report, sizeof(report), MSG_DONTWAIT);
        if (size != sizeof(report)) {
            are_gone_ = size == 0;
            break;
        }
        reports.push_back(report);
    }
    return reports;
}

void QemuProcesses::kill() {
    sockets_.ours.close();
    keeper_.wait();
    are_gone_ = true;
}

}  // namespace tracefab
