#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "qemu/wire.hpp"
#include "workload/capture.hpp"
#include "workload/guest_program.hpp"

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

/// QEMU running a guest under the plugin, and the reading end of the plugin's ring. QEMU never outlives it.
class QemuProcess {
public:
    QemuProcess(const GuestProgram& guest, const CaptureOptions& options, const HeldSignals& signals);
    ~QemuProcess();
    QemuProcess(const QemuProcess&) = delete;
    QemuProcess& operator=(const QemuProcess&) = delete;

    /// The whole messages that came since the last call, which this call tells the plugin have been acted on.
    std::span<const qemu::Word> read();
    /// How many instructions of the last translation had not started when QEMU ended.
    std::uint32_t not_started() const { return ring_->not_started; }

    /// The status from waitpid(), once QEMU has ended.
    std::optional<int> status();
    void kill();

private:
    struct Unmap {
        void operator()(qemu::Ring* ring) const;
    };

    std::unique_ptr<qemu::Ring, Unmap> ring_;
    std::uint64_t read_to_ = 0;
    std::vector<qemu::Word> words_;
    pid_t pid_ = 0;
    std::optional<int> status_;
};

}  // namespace tracefab
