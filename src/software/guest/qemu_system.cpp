#include "software/guest/qemu_system.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <csignal>

namespace tracefab::guest {
namespace {

using Words = std::vector<std::string>;

/// The others run one translation wherever its page is mapped, so a library's trace would have another process's
/// addresses. Later ones also name the CPU that translated a block, in place of the one that runs it.
std::string_view objection_to_system(QemuRelease release) {
    return release >= QemuRelease{7, 2, 9} && release < QemuRelease{7, 3}
               ? ""
               : "but only 7.2, from 7.2.9 on, tells a plugin truly what a guest runs";
}

Words machine_words(const VirtualMachine& machine) {
    return {machine.qemu.program, "-nodefaults", "-no-user-config", "-machine",
            // With a GIC of one security state, Linux would leave a sleeping CPU nothing to wake it.
            fmt::format("virt,gic-version=3,its=off{}{}", machine.has_el2 ? ",virtualization=on" : "",
                        machine.has_idle_state ? ",secure=on" : ""),
            "-cpu", machine.cpu_model, "-smp", std::to_string(machine.cpus), "-m",
            std::to_string(qemu::guest_ram_size / mebibyte), "-nic", "none", "-display", "none", "-seed", "1"};
}

/// A fault that could leave the guest stuck ends it instead, and a reboot ends QEMU.
std::string kernel_arguments(const BootOptions& options, const Link& link) {
    const std::string watchdogs = options.gdb_port ? "" : "softlockup_panic=1 hung_task_panic=1 ";
    const std::string slow_console =
        link.board().setup.character_time == Time{}
            ? ""
            : fmt::format("earlycon=pl011,mmio32,{:#x} keep_bootcon ", raw(qemu::guest_ram_base + qemu::uart_offset));
    return "console=ttyAMA0 loglevel=5 log_buf_len=2M nokaslr cryptomgr.notests oops=panic panic=-1 " + watchdogs +
           slow_console + options.kernel_arguments;
}

}  // namespace

QemuWanted qemu_system_for(const Release& release, const std::filesystem::path& plugin) {
    return {{"qemu-system-aarch64"}, plugin, release.prepare_command(), objection_to_system};
}

Bytes qemu_device_tree(const VirtualMachine& machine, const std::filesystem::path& scratch) {
    const std::filesystem::path file = scratch / "qemu.dtb";
    const TemporaryFile messages;
    Words words = machine_words(machine);
    words.insert(words.end(), {"-machine", "dumpdtb=" + with_commas_doubled(file)});
    const auto ending = ChildProcess([&words] { return execute(words); }, {.output = messages.descriptor()}).wait();
    if (ending.by_signal && ending.number == SIGXFSZ) {
        throw InputError(file.string(), "cannot be written: File too large");
    }
    if (!ending.is_success()) {
        throw InputError(machine.qemu.program.string(), "it cannot make the board: " + messages.text());
    }
    Bytes tree = read_whole_file(file);
    std::filesystem::remove(file);
    return tree;
}

QemuSystem::QemuSystem(const BootOptions& options, const Link& link) {
    Words words = machine_words(options.machine);
    const auto add = [&words](const char* option, const std::string& value) {
        words.insert(words.end(), {option, value});
    };
    add("-object", fmt::format("memory-backend-file,id=ram,size={},share=on,mem-path={}", qemu::guest_ram_size,
                               link.file().path().string()));
    add("-machine", "memory-backend=ram");
    add("-icount", fmt::format("shift={},sleep=off", options.step.shift));
    add("-rtc", "base=2024-01-01,clock=vm");
    add("-action", "reboot=shutdown");
    add("-plugin",
        options.machine.qemu.plugin_option(fmt::format("{}{},{}{}", qemu::memory_argument, link.file().descriptor(),
                                                       qemu::lifeline_argument, lifeline_.theirs.number())));
    add("-kernel", options.kernel);
    add("-initrd", options.root);
    add("-dtb", options.device_tree);
    add("-append", kernel_arguments(options, link));
    constexpr unsigned line_port = raw(Channel::Files) + 1;
    add("-device", fmt::format("virtio-serial-device,max_ports={}", line_port + (options.host_line ? 1 : 0)));
    for (std::uint8_t number = 0; number <= raw(Channel::Files); ++number) {
        add("-chardev", fmt::format("file,id=channel{},path={}", number, channel(Channel{number}).path().string()));
        if (number == raw(Channel::Console)) {
            add("-serial", fmt::format("chardev:channel{}", number));
        } else {
            add("-device", fmt::format("virtserialport,chardev=channel{0},nr={0}", number));
        }
    }
    if (options.host_line) {
        add("-chardev", fmt::format("file,id=line,path=/dev/null,logfile=/proc/self/fd/{}", *options.host_line));
        add("-device", fmt::format("virtserialport,chardev=line,nr={}", line_port));
    }
    if (options.gdb_port) {
        add("-gdb", fmt::format("tcp:127.0.0.1:{}", *options.gdb_port));
        words.emplace_back("-S");
    }
    const auto become_qemu = [&] {
        fcntl(lifeline_.theirs.number(), F_SETFD, 0);
        fcntl(files_.descriptor(), F_SETFD, 0);
        if (options.host_line) {
            fcntl(*options.host_line, F_SETFD, 0);
        }
        std::signal(SIGTTOU, SIG_IGN);  // It prints to the terminal from the background.
        return execute(words);
    };
    // If we die, the plugin learns of it through the lifeline, and says why it ends the guest.
    process_.emplace(become_qemu, ChildSetup{.output = STDERR_FILENO, .outlives_parent = true});
    lifeline_.theirs.close();
}

}  // namespace tracefab::guest
