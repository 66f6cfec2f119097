#include "software/guest/guest.hpp"

#include <fmt/core.h>

#include <chrono>
#include <iostream>

#include "software/guest/cpu_model.hpp"
#include "software/guest/crash/dumps.hpp"
#include "software/guest/device_tree.hpp"
#include "software/guest/follower.hpp"
#include "software/guest/kernel_reports.hpp"
#include "software/guest/results.hpp"
#include "software/guest/selftests/explanation.hpp"
#include "software/guest/selftests/package.hpp"
#include "software/guest/selftests/service.hpp"
#include "software/guest/verdict/judge.hpp"

namespace tracefab::guest {
namespace {

using HostClock = std::chrono::steady_clock;

/// For the kernel's command line.
std::string arguments_for(const os::DriverParams& driver) {
    // The values of PmSave are Linux's.
    return driver.pm_save != os::DriverParams::PmSave::Firmware
               ? fmt::format("coresight_etm4x.pm_save_enable={} ", unsigned{raw(driver.pm_save)})
               : "";
}

/// Feeds the follower for as long as the guest runs, and says when that is long enough.
class Attendant {
public:
    Attendant(QemuSystem& qemu, Link& link, Follower& follower, const UserSignals& signals)
        : qemu_(qemu), link_(link), follower_(follower), signals_(signals) {}

    /// Under a debugger, a guest may take as long as it likes to boot.
    void attend(std::optional<Time> limit, bool is_debugged) {
        const std::chrono::milliseconds between_looks{selftests != nullptr ? 2 : 20};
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
            if (!follower_.aborted_at().empty()) {
                why_stopped = "its access to " + follower_.aborted_at() + ", which is off, ended in an external abort";
            } else if (limit && follower_.guest_time() >= *limit) {
                why_stopped = "it reached the limit";
            } else if (now - last_look >= between_looks) {
                last_look = now;
                has_ended = qemu_.status().has_value();
                look(now - last_news, is_debugged);
                if (selftests != nullptr && selftests->serve(signals_)) {
                    last_news = HostClock::now();
                }
            }
        }
        follower_.catch_up();
    }

    void pass_on_output() {
        const std::string output = qemu_.channel(Channel::Output).take_new();
        if (selftests != nullptr) {
            selftests->note_output(output);
        }
        std::cout << output << std::flush;
        std::cerr << qemu_.channel(Channel::Errors).take_new();
    }

    SelftestService* selftests = nullptr;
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
        } else if (!is_debugged && HostClock::now() - began_ > longest_boot && !has_booted(qemu_)) {
            why_stopped = "the kernel never started its first process";
        }
    }

    QemuSystem& qemu_;
    Link& link_;
    Follower& follower_;
    const UserSignals& signals_;
    HostClock::time_point began_ = HostClock::now();
};

}  // namespace

Findings Guest::run(Stage& stage) {
    const Release& release = request_.supplies.release;
    BootFiles boot(request_.supplies, drivers_for(stage.platform), request_.init);
    std::string command = request_.supplies.command;
    std::vector<SelftestScript> scripts;
    if (request_.selftests) {
        scripts = find_selftests(release, *request_.selftests);
        add_selftests(boot, release, request_.init.parent_path());
        command = selftest_command(command, scripts);
    }
    const InstructionTime step = instruction_time_for(stage.platform);
    Hardware& hardware = stage.hardware();
    const bool has_idle_state = hardware.machine.os.idle_power_down != Time::never();
    const VirtualMachine machine{
        find_qemu(qemu_system_for(release, request_.plugin)), stage.platform.with_role(Role::Cpu).size(),
        cpu_model_for(stage.platform, hardware.machine.driver.trbe_workarounds, has_idle_state),
        hardware.machine.os.vhe, has_idle_state};
    const TemporaryFile tree;
    const TemporaryFile root;
    write_whole_file(tree.path(), device_tree_for(stage.platform, qemu_device_tree(machine, stage.folder),
                                                  hardware.machine.os.idle_power_down,
                                                  request_.selftests ? HostLine::mailbox() : Properties{}));
    boot.write_root(root.path(), command);

    const ApbBus& bus = hardware.platform.apb();
    Link link({.watches_whole_kernel = !boot.has_core_module,
               .has_stm = stage.platform.first(Role::SystemSource) != nullptr,
               .seed = request_.seed,
               .character_time = hardware.machine.console.character_time(),
               .word_access_time = bus.access_time(sizeof(std::uint32_t)),
               .pair_access_time = bus.access_time(sizeof(std::uint64_t)),
               .cores = core_setup_for(hardware.platform, hardware.machine.os.vhe),
               .has_idle_state = has_idle_state});
    Judge judge(hardware);
    Follower follower(hardware.platform, hardware.machine, link, judge.chronicle());
    follower.publish();
    std::optional<HostLine> line;
    if (request_.selftests) {
        line.emplace(link.ram());
    }
    QemuSystem qemu({machine, boot.kernel, root.path(), tree.path(),
                     arguments_for(hardware.machine.driver) + request_.kernel_arguments, step, request_.gdb_port,
                     line ? std::optional(line->guests_end()) : std::nullopt},
                    link);
    if (request_.gdb_port) {
        std::cerr << fmt::format("Waiting for gdb: target remote 127.0.0.1:{}\n", *request_.gdb_port);
    }
    Collector collector(qemu.channel(Channel::Files), boot, stage.folder, stage.common_files);
    Attendant attendant(qemu, link, follower, stage.signals);
    std::optional<SelftestService> selftests;
    if (line) {
        attendant.selftests =
            &selftests.emplace(*line, collector, hardware.platform.misuse(), stage.folder, release.host_perf());
    }
    hardware.machine.processors.front().post([&](Processor& /*cpu*/) {
        attendant.attend(stage.limit, request_.gdb_port.has_value());
        sc_core::sc_pause();
    });
    hardware.machine.hangs.on_lasting_hang = [&] {
        if (follower.is_in_access()) {
            attendant.why_stopped = "its read of a register, its store to an STM or its barrier can never end";
            sc_core::sc_pause();
        }
    };
    stage.signals.tolerate_one(true);
    hardware.run();
    stage.signals.tolerate_one(false);
    qemu.kill();
    attendant.pass_on_output();

    Findings findings{.outcome = attendant.why_stopped.empty()    ? Outcome::Finished
                                 : !follower.aborted_at().empty() ? Outcome::Abort
                                                                  : Outcome::Limit,
                      .ending_signal = stage.signals.received(),
                      .subject = "Linux on",
                      .silence = Findings::Silence::MayBeMeant};
    ending_ = judge_ending(qemu, attendant.why_stopped);
    ending_.instructions = follower.instructions();
    ending_.time = follower.guest_time();
    ending_.instruction_time = step.length();
    ending_.enter_in(findings);
    if (boot.lacks_stm_modules) {
        findings.warnings.push_back("the guest has no driver for the STM; run `" + release.prepare_command() +
                                    "` again to fetch it");
    }
    const std::string log = kernel_log_of(qemu);
    enter_kernel_reports({log, qemu.channel(Channel::Console).text()}, ending_.kind == Ending::Kind::Oops, findings);
    if (ending_.kind == Ending::Kind::Exited) {
        collector.take_new();
    }
    Collected files = collector.collected();
    std::ranges::copy(save_crash_dumps(crash_regions_for(stage.platform), link.ram(), stage.folder, findings),
                      std::back_inserter(files.saved));
    std::ranges::copy(files.warnings, std::back_inserter(findings.warnings));
    judge.judge(files, stage.folder, release.host_perf(), findings);
    stage.finish(findings);
    write_whole_file(stage.folder / "dmesg.txt", bytes_of(log));
    if (selftests) {
        selftest_cases_ = selftests->cases(scripts);
    }
    return findings;
}

void Guest::conclude(Findings& findings) {
    if (request_.selftests) {
        explain_failures(selftest_cases_, findings);
        enter_selftests(selftest_cases_, findings);
    }
}

}  // namespace tracefab::guest
