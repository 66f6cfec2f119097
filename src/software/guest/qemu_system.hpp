#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "host/binary_file.hpp"
#include "host/child_process.hpp"
#include "software/guest/guest_time.hpp"
#include "software/guest/link.hpp"
#include "software/guest/release.hpp"
#include "workload/capture/qemu_finder.hpp"

namespace tracefab::guest {

/// The serial console, and then the virtio ports through which guest-init sends its results.
enum class Channel : std::uint8_t { Console, Status, Output, Errors, Log, Files };

QemuWanted qemu_system_for(const Release& release, const std::filesystem::path& plugin);

/// QEMU's board.
struct VirtualMachine {
    Qemu qemu;
    std::size_t cpus = 1;
    std::string cpu_model;
    bool has_el2 = false;
    bool has_idle_state = false;
};

struct BootOptions {
    VirtualMachine machine;
    std::filesystem::path kernel;
    std::filesystem::path root;
    std::filesystem::path device_tree;
    std::string kernel_arguments;
    InstructionTime step;
    std::optional<std::uint16_t> gdb_port;  ///< On loopback. The guest waits for the debugger.
    std::optional<int> host_line;           ///< A pipe for one more port, which holds the guest up while it is full.
};

/// The tree that QEMU would give the guest. It passes through the folder `scratch`.
/// Throws InputError if QEMU cannot make the board.
Bytes qemu_device_tree(const VirtualMachine& machine, const std::filesystem::path& scratch);

/// A running qemu-system-aarch64. It ends with this object, or with this process.
class QemuSystem {
public:
    QemuSystem(const BootOptions& options, const Link& link);

    TemporaryFile& channel(Channel which) { return which == Channel::Files ? files_ : channels_[raw(which)]; }
    /// Nothing while it runs.
    std::optional<ChildProcess::Ending> status() const { return process_->ending(); }
    void kill() const { process_->kill(); }

private:
    std::array<TemporaryFile, raw(Channel::Files)> channels_;
    TemporaryFile files_{TemporaryFile::Kind::OnDisk};
    SocketPair lifeline_;  ///< By which the plugin learns that we have gone, even behind a wrapper script.
    std::optional<ChildProcess> process_;
};

}  // namespace tracefab::guest
