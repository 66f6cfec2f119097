#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "host/child_process.hpp"
#include "workload/capture/program.hpp"
#include "workload/capture/qemu_finder.hpp"
#include "workload/capture/shared_board.hpp"

namespace tracefab {

/// What every process of a capture runs under.
struct Emulator {
    Qemu qemu;
    const ArchitectureLevel& level;
};

/// QEMU and its options, for a task that reports to this ring. The guest's command follows after `--`.
std::vector<std::string> qemu_command(const CapturedProgram& guest, const Emulator& emulator, const SharedBoard& board,
                                      qemu::RingNumber ring);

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

    QemuProcesses(const std::vector<std::string>& command, std::vector<std::string> environment,
                  const HeldSignals& signals);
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
    SocketPair sockets_;
    ChildProcess keeper_;
    bool are_gone_ = false;
};

}  // namespace tracefab
