#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "workload/guest_program.hpp"
#include "workload/shared_board.hpp"

namespace tracefab {

/// Holds back SIGINT, SIGTERM and SIGCHLD for as long as it lives, so that they arrive only where they are awaited.
class HeldSignals {
public:
    HeldSignals();
    ~HeldSignals();
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;

    /// Returns early on any of the three. The result is SIGINT or SIGTERM, if one came.
    std::optional<int> wait(std::chrono::milliseconds longest) const;
    /// Puts things back as they were. A child calls this before exec.
    void release() const;

private:
    sigset_t held_{};
    sigset_t old_mask_{};
    struct sigaction old_child_action_ {};
};

/// QEMU splits options at commas, and reads two as one.
std::string with_commas_doubled(const std::string& text);
/// As exec takes them.
std::vector<char*> as_c_list(std::vector<std::string>& texts);

/// QEMU and its options, for a task that reports to this ring. The guest's command follows after `--`.
std::vector<std::string> qemu_command(const GuestProgram& guest, const std::filesystem::path& plugin,
                                      const SharedBoard& board, qemu::RingNumber ring);

/// The first QEMU, and every process that descends from it. A keeper process stands between us and them: it adopts
/// orphans, and kills them all when this object goes or this process dies.
class QemuProcesses {
public:
    struct Report {
        enum class Kind : int { FirstEnded, OrphanEnded, Interrupted };

        Kind kind;
        pid_t pid;
        int status;  ///< From waitpid(); or the signal, SIGINT or SIGTERM, that was sent to the keeper.
    };

    QemuProcesses(std::vector<std::string> command, std::vector<std::string> environment, const HeldSignals& signals);
    ~QemuProcesses();
    QemuProcesses(const QemuProcesses&) = delete;
    QemuProcesses& operator=(const QemuProcesses&) = delete;

    /// What has happened since the last call.
    std::vector<Report> news();
    /// As of the latest news.
    bool are_gone() const { return are_gone_; }
    /// Returns when they are gone.
    void kill();

private:
    pid_t keeper_ = 0;
    int socket_ = -1;
    bool are_gone_ = false;
};

}  // namespace tracefab
