#include "software/linux/params.hpp"

#include <array>

namespace tracefab::os {

ParameterTable<RvtraceParams> RvtraceParams::table() {
    static constexpr std::array<std::string_view, 2> formats{"etrace", "ntrace"};
    static constexpr std::array<std::string_view, 2> modes{"btm", "htm"};
    static constexpr std::array<std::string_view, 4> sync_modes{"off", "messages", "clocks", "halfwords"};
    static constexpr std::array entries{
        parameter<RvtraceParams, &RvtraceParams::format>(
            documented(choice_info("format", formats, "E-Trace 2.0 or N-Trace 1.0"))),
        parameter<RvtraceParams, &RvtraceParams::mode>(
            documented(choice_info("mode", modes, "N-Trace: a message for each taken branch, or branch history"))),
        parameter<RvtraceParams, &RvtraceParams::sync_mode>(
            documented(choice_info("syncmode", sync_modes, "What is counted between periodic syncs"))),
        parameter<RvtraceParams, &RvtraceParams::sync_max>(
            {.name = "syncmax",
             .max = 15,
             .basis = Basis::Documented,
             .meaning = "A periodic sync is due after 2^(syncmax + 4) of those"}),
        parameter<RvtraceParams, &RvtraceParams::src_bits>(
            {.name = "src_bits",
             .max = 12,
             .basis = Basis::Documented,
             .meaning = "Width of the field that holds the CPU's number in each message"}),
        parameter<RvtraceParams, &RvtraceParams::context>(
            documented(switch_info("context", "Trace the task's ID, which the scheduler writes to scontext"))),
        parameter<RvtraceParams, &RvtraceParams::timestamps>(documented(
            switch_info("timestamp", "Timestamps. Without --per-thread an event has them unless this is turned off"))),
        parameter<RvtraceParams, &RvtraceParams::implicit_return>(
            documented(switch_info("implicit_return", "Leave out the returns that a stack predicts"))),
        parameter<RvtraceParams, &RvtraceParams::repeats>(
            documented(switch_info("repeats", "N-Trace: count repeated branch messages, or repeated history"))),
        parameter<RvtraceParams, &RvtraceParams::extend_address>(
            documented(switch_info("extend_address", "N-Trace: leave out an address's leading ones"))),
        parameter<RvtraceParams, &RvtraceParams::full_address>(
            documented(switch_info("full_address", "E-Trace: send whole addresses, not differences"))),
        parameter<RvtraceParams, &RvtraceParams::stall>(
            documented(switch_info("stall", "Stall the CPU when the FIFO is full, and drop nothing"))),
    };
    return entries;
}

ParameterTable<DriverParams> DriverParams::table() {
    static constexpr std::array<std::string_view, 5> stalls{"off", "0", "1", "2", "3"};
    static constexpr std::array<std::string_view, 3> versions{"6.1", "6.12", "7.3"};
    static constexpr std::array<std::string_view, 3> savings{"firmware", "never", "always"};
    static constexpr std::array<std::string_view, 2> restarts{"linux", "disable_first"};
    static constexpr std::array<std::string_view, 2> releases{"linux", "atomic"};
    static constexpr std::array<std::string_view, 4> id_schemes{"auto", "legacy", "dynamic", "per_sink"};
    static constexpr std::array entries{
        parameter<DriverParams, &DriverParams::poll_count>({.name = "poll_count",
                                                            .min = 1,
                                                            .max = 10'000'000,
                                                            .basis = Basis::Documented,
                                                            .meaning = "Reads before a wait for hardware gives up"}),
        parameter<DriverParams, &DriverParams::poll_delay>(
            documented(duration_info("poll_delay", milliseconds(10), "Delay between those reads"))),
        parameter<DriverParams, &DriverParams::copy_time>(
            duration_info("copy_time", seconds(1),
                          "Time to copy 1 MiB from an ETR's buffer; from a report of 2.5 ms for 4 MiB on a Juno r2")),
        parameter<DriverParams, &DriverParams::etm_stall>(documented(
            choice_info("etm_stall", stalls,
                        "TRCSTALLCTLR level at which an ETM stalls its CPU. Linux offers it only in sysfs mode"))),
        parameter<DriverParams, &DriverParams::etm_sync_period>({.name = "etm_sync_period",
                                                                 .unit = Unit::Size,
                                                                 .min = 256,
                                                                 .max = mebibyte,
                                                                 .power_of_two = true,
                                                                 .basis = Basis::Documented,
                                                                 .meaning = "Trace between an ETM's periodic syncs"}),
        parameter<DriverParams, &DriverParams::dynamic_debug>(
            switch_info("dynamic_debug", "Whether dmesg.txt has the driver's debug messages too. They take no time")),
        parameter<DriverParams, &DriverParams::version>(documented(
            choice_info("version", versions, "The release of Linux, and of perf, whose behaviour the model follows"))),
        parameter<DriverParams, &DriverParams::etr_buffer>(documented(choice_info(
            "etr_buffer", etr_buffer_names, "The kind of buffer that an ETR gets; auto chooses as Linux does"))),
        parameter<DriverParams, &DriverParams::sink_release>(documented(choice_info(
            "sink_release", releases,
            "linux tests for a sink's last user at the harvest and lets go later; atomic does both at once"))),
        parameter<DriverParams, &DriverParams::pause_restart>(documented(choice_info(
            "pause_restart", restarts,
            "After a pause's harvest, linux enables a TMC that it has not disabled; disable_first is a cure"))),
        parameter<DriverParams, &DriverParams::trace_ids>(
            documented(choice_info("trace_ids", id_schemes,
                                   "How ETMs get their IDs; auto is legacy for Linux 6.1 and per_sink from 6.12 on"))),
        parameter<DriverParams, &DriverParams::debug_print>(
            switch_info("debug_print", "Print each harvest's size on the console, before the sink is let go")),
        parameter<DriverParams, &DriverParams::strobe_window>(
            {.name = "strobe_window",
             .min = 1,
             .max = UINT16_MAX,
             .basis = Basis::Documented,
             .meaning = "The reload value of the counter that times a window of autofdo, without a preset"}),
        parameter<DriverParams, &DriverParams::strobe_period>(
            {.name = "strobe_period",
             .min = 1,
             .max = UINT16_MAX,
             .basis = Basis::Documented,
             .meaning = "The same for the counter of windows from one that is traced to the next"}),
        parameter<DriverParams, &DriverParams::lose_strobing>(switch_info(
            "lose_strobing", "An injected fault, which no Linux has: program strobing only at an ETM's first enable")),
        parameter<DriverParams, &DriverParams::cached_buffer>(documented(switch_info(
            "cached_buffer", "Off, the flat buffer of an ETR that is not coherent is uncached, as before Linux 5.16"))),
        parameter<DriverParams, &DriverParams::uncached_copy_time>(
            duration_info("uncached_copy_time", seconds(1),
                          "Time to copy 1 MiB from such a buffer; from a report of 8.1 ms for 4 MiB on a Juno r2")),
        parameter<DriverParams, &DriverParams::direct>(
            switch_info("direct", "Have an ETR write straight into perf's ring where it can, as proposed in 2017")),
        parameter<DriverParams, &DriverParams::cap_direct>(
            switch_info("cap_direct", "Outside snapshot mode, give such an ETR only the ring's free space")),
        parameter<DriverParams, &DriverParams::trbe_workarounds>(
            documented(switch_info("trbe_workarounds", "Work round the errata that Linux knows for the core's TRBE"))),
        parameter<DriverParams, &DriverParams::worker_time>(
            duration_info("worker_time", seconds(1),
                          "Work of the polling worker for each drain, beside its register accesses and its copy")),
        parameter<DriverParams, &DriverParams::pm_save>(documented(choice_info(
            "pm_save", savings, "When an ETM is saved and restored round an idle state, as pm_save_enable says"))),
    };
    return entries;
}

ParameterTable<OsParams> OsParams::table() {
    static constexpr std::array entries{
        parameter<OsParams, &OsParams::cpu>(
            {.name = "cpu",
             .max = 4095,
             .meaning = "The CPU that the program starts on. Unless set, the first that the session traces"}),
        parameter<OsParams, &OsParams::trap_time>(
            duration_info("trap_time", seconds(1), "Time in the kernel for each system call")),
        parameter<OsParams, &OsParams::cross_call_time>(
            duration_info("cross_call_time", seconds(1), "From asking another CPU to run a function until it does")),
        parameter<OsParams, &OsParams::page_size>({.name = "page_size",
                                                   .unit = Unit::Size,
                                                   .min = 4 * kibibyte,
                                                   .max = 64 * kibibyte,
                                                   .power_of_two = true,
                                                   .basis = Basis::Documented,
                                                   .meaning = "The kernel's page size; arm64 has 4, 16 and 64 KiB"}),
        parameter<OsParams, &OsParams::hang_patience>(
            duration_info("hang_patience", seconds(1'000'000),
                          "How long the workload or a script goes on after a hang is found, before it is killed")),
        parameter<OsParams, &OsParams::cpu_mask>(
            {.name = "cpu_mask",
             .unit = Unit::Hex,
             .max = UINT64_MAX,
             .meaning = "The CPUs that the program may run on, as for taskset; 0 for all"}),
        parameter<OsParams, &OsParams::cpu_stride>(
            {.name = "cpu_stride",
             .max = 4095,
             .meaning = "How far from its parent's CPU the search for a new task's begins"}),
        parameter<OsParams, &OsParams::time_slice>({.name = "time_slice",
                                                    .unit = Unit::Picoseconds,
                                                    .min = microseconds(1).count(),
                                                    .max = seconds(1'000).count(),
                                                    .meaning = "How long a task runs while another waits for its CPU"}),
        parameter<OsParams, &OsParams::tick>(
            duration_info("tick", seconds(1'000),
                          "Period of a timer interrupt on busy CPUs; with 0, one comes only to end a time slice")),
        parameter<OsParams, &OsParams::migrate_every>(duration_info(
            "migrate_every", seconds(1'000), "How long a task runs before it is moved to the next CPU; 0 for never")),
        parameter<OsParams, &OsParams::fork_time>(duration_info(
            "fork_time", seconds(1), "How long a parent stays in the kernel after it has started a task")),
        parameter<OsParams, &OsParams::exec_time>({.name = "exec_time",
                                                   .unit = Unit::Picoseconds,
                                                   .min = microseconds(20).count(),
                                                   .max = seconds(1).count(),
                                                   .meaning = "How long an exec blocks"}),
        parameter<OsParams, &OsParams::console_baud>(
            {.name = "console_baud",
             .max = 100'000'000,
             .meaning = "Speed of the serial console, which the kernel waits for; 0 for no waiting"}),
        parameter<OsParams, &OsParams::pid_in_contextidr>(documented(switch_info(
            "pid_in_contextidr", "Whether the scheduler writes the pid to CONTEXTIDR, or on RISC-V to scontext"))),
        parameter<OsParams, &OsParams::vhe>(switch_info(
            "vhe", "Run the kernel at EL2, where the pid is traced as the VMID. It needs Armv8.2 or later")),
        parameter<OsParams, &OsParams::new_pid_at_exec>(switch_info(
            "new_pid_at_exec", "Give a task a new ID at each exec, as Linux does not, so that perf decodes it")),
        parameter<OsParams, &OsParams::kernel_in_sysfs>(documented(switch_info(
            "kernel_in_sysfs", "Whether sysfs sessions trace the stand-in kernel too, as Linux's trace the kernel"))),
        parameter<OsParams, &OsParams::sample_time>(
            duration_info("sample_time", seconds(1), "Time to record a sample, beside the trap_time of its interrupt")),
        parameter<OsParams, &OsParams::throttle_samples>(documented(switch_info(
            "throttle_samples", "Throttle samples as Linux does; if false, take every one that falls in user code"))),
        parameter<OsParams, &OsParams::callchain>(documented(
            choice_info("callchain", call_chain_names,
                        "What the kernel stores of a user stack: as on Arm, as on Arm before 2013, or as on PowerPC"))),
        parameter<OsParams, &OsParams::idle_power_down>(
            {.name = "idle_power_down",
             .unit = Unit::Picoseconds,
             .max = seconds(1'000).count(),
             .meaning = "How long a CPU idles before its core is switched off, or never",
             .may_be_never = true}),
    };
    return entries;
}

ParameterTable<ToolParams> ToolParams::table() {
    static constexpr std::array<std::string_view, 3> copy_rules{"new", "old", "modulo"};
    static constexpr std::array entries{
        parameter<ToolParams, &ToolParams::latency>(
            duration_info("latency", seconds(1), "Work that perf does each time that it wakes")),
        parameter<ToolParams, &ToolParams::copy_time>(
            duration_info("copy_time", seconds(1), "Time that it takes to save 1 MiB of an AUX ring")),
        parameter<ToolParams, &ToolParams::signal_time>(duration_info(
            "signal_time", seconds(1), "Work from the signal that asks for a snapshot until it disables the event")),
        parameter<ToolParams, &ToolParams::snapshot_copy>(documented(
            choice_info("snapshot_copy", copy_rules,
                        "What a snapshot saves: all that is new, which is a cure; all of a ring that was ever full, as "
                        "before perf 5.14; or what is new modulo the ring's size, as since then"))),
        parameter<ToolParams, &ToolParams::cpu_mask>(
            {.name = "cpu_mask",
             .unit = Unit::Hex,
             .max = UINT64_MAX,
             .meaning = "The CPUs that perf may run on, as for taskset; 0 for all"}),
    };
    return entries;
}

}  // namespace tracefab::os
