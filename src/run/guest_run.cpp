#include "run/guest_run.hpp"

#include <fmt/core.h>

#include <chrono>
#include <iostream>

#include "platform/architecture.hpp"
#include "qemu/targets.hpp"
#include "run/guest_platform.hpp"
#include "run/run.hpp"
#include "run/testbed.hpp"
#include "run/user_signals.hpp"
#include "software/guest/device_tree.hpp"
#include "software/guest/follower.hpp"
#include "software/guest/results.hpp"

namespace tracefab {
namespace {

using guest::GuestChannel;
using HostClock = std::chrono::steady_clock;

/// Feeds the follower for as long as the guest runs, and says when that is long enough.
class GuestAttendant {
public:
    GuestAttendant(guest::QemuSystem& qemu, guest::Link& link, guest::Follower& follower, const UserSignals& signals)
        : qemu_(qemu), link_(link), follower_(follower), signals_(signals) {}

    /// Under a debugger, a guest may take as long as it likes to boot.
    void attend(std::optional<Time> limit, bool is_debugged) {
        constexpr std::chrono::milliseconds between_looks{20};
        HostClock::time_point last_news = HostClock::now();
        HostClock::time_point last_look = last_news;
        for (bool has_ended = false; why_stopped.empty();) {
            const auto chunk = link_.next(has_ended ? std::chrono::milliseconds{} : between_looks);
            const HostClock::time_point now = HostClock::now();
            if (chunk) {
                follower_.follow(*chunk);
                last_news = now;
            } else if (has_ended) {
                break;
            }
            if (limit && follower_.guest_time() >= *limit) {
                why_stopped = "it reached the limit";
            } else if (now - last_look >= between_looks) {
                last_look = now;
                has_ended = qemu_.status().has_value();
                look(now - last_news, is_debugged);
            }
        }
        follower_.catch_up();
    }

    void pass_on_output() {
        std::cout << qemu_.channel(GuestChannel::Output).take_new() << std::flush;
        std::cerr << qemu_.channel(GuestChannel::Errors).take_new();
    }

    std::string why_stopped;

private:
    void look(HostClock::duration silence, bool is_debugged) {
        constexpr std::chrono::seconds longest_silence{60};
        constexpr std::chrono::minutes longest_boot{5};
        pass_on_output();
        if (signals_.received() != 0) {
            why_stopped = "it was interrupted";
        } else if (!std::cout) {
            why_stopped = "its output could not be written";
        } else if (!is_debugged && silence > longest_silence) {
            // Sleep takes none of the host's time.
            why_stopped = "every CPU waits, and no timer is set";
        } else if (!is_debugged && HostClock::now() - began_ > longest_boot && !guest::has_booted(qemu_)) {
            why_stopped = "the kernel never started its first process";
        }
    }

    guest::QemuSystem& qemu_;
    guest::Link& link_;
    guest::Follower& follower_;
    const UserSignals& signals_;
    HostClock::time_point began_ = HostClock::now();
};

void warn_of_kernel_log(const std::string& log, std::vector<std::string>& warnings) {
    for (const auto& [text, meaning] :
         {std::pair{"] WARNING: ", "a WARNING"}, {"timeout while waiting", "a driver's timeout"}}) {
        if (log.find(text) != std::string::npos) {
            warnings.push_back(fmt::format("the kernel logged {}; see dmesg.txt", meaning));
        }
    }
}

RunReport boot_and_attend(const RunConfig& config, const GuestRequest& request, const Installation& installation,
                          const RunPlan& plan, const OutputFolder& out, UserSignals& signals) {
    const guest::BootFiles boot(request.software, guest::drivers_for(plan.platform), installation.guest_init());
    const guest::InstructionTime step = guest::instruction_time_for(plan.platform);
    const guest::VirtualMachine machine{
        find_qemu(guest::qemu_system_for(request.software.release, installation.guest_plugin())),
        plan.platform.with_role(Role::Cpu).size(), qemu::cpu_for(level_of(plan.platform))};
    const MemoryFile tree;
    const MemoryFile root;
    write_whole_file(tree.path(),
                     guest::device_tree_for(plan.platform, guest::qemu_device_tree(machine, out.staging())));
    boot.write_root(root.path(), request.software.command);

    Testbed testbed(config, plan, out.staging());
    testbed.ledger.trust_software();
    guest::Link link(!boot.has_core_module);
    guest::Follower follower(testbed.platform, testbed.machine, link, step);
    follower.publish();
    guest::QemuSystem qemu(
        {machine, boot.kernel, root.path(), tree.path(), request.kernel_arguments, step, request.gdb_port}, link);
    GuestAttendant attendant(qemu, link, follower, signals);
    testbed.machine.processors.front().post([&](Processor& /*cpu*/) {
        attendant.attend(config.limit, request.gdb_port.has_value());
        sc_core::sc_pause();
    });
    testbed.machine.hangs.on_lasting_hang = [&] {
        if (follower.is_in_access()) {
            attendant.why_stopped = "its read of a register can never end";
            sc_core::sc_pause();
        }
    };
    signals.tolerate_one(true);
    testbed.run();
    signals.tolerate_one(false);
    qemu.kill();
    attendant.pass_on_output();

    RunReport report{
        .outcome = attendant.why_stopped.empty() ? Outcome::Finished : Outcome::Limit,
        .ending_signal = signals.received(),
        .guest = guest::Findings{
            .instructions = follower.instructions(), .time = follower.guest_time(), .instruction_time = step.length()}};
    guest::judge_ending(qemu, attendant.why_stopped, *report.guest);
    testbed.finish(report);
    const std::string log = guest::kernel_log_of(qemu);
    write_whole_file(out.staging() / "dmesg.txt", bytes_of(log));
    warn_of_kernel_log(log, report.warnings);
    if (follower.misses_sleeps()) {
        report.warnings.emplace_back(
            "the kernel's clock was not found, so no time passed in the model while the guest slept");
    }
    if (report.guest->ending == guest::Findings::Ending::Exited) {
        std::set<std::filesystem::path> ours = common_file_names(config, plan);
        ours.insert("registers.csv");  // So that it is never taken for the log.
        std::ranges::copy(guest::collect_files(qemu.channel(GuestChannel::Files).path(), boot, out.staging(), ours),
                          std::back_inserter(report.warnings));
    }
    report.has_perf_data = std::filesystem::exists(out.staging() / "perf.data");
    return report;
}

}  // namespace

RunReport run_guest(const RunConfig& config, const GuestRequest& request, const Installation& installation) {
    const RunConfig fitted = fitted_to_guest(config, installation);
    return run_with(fitted, installation, [&](const RunPlan& plan, const OutputFolder& out, UserSignals& signals) {
        return boot_and_attend(fitted, request, installation, plan, out, signals);
    });
}

}  // namespace tracefab
