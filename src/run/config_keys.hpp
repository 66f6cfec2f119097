// The keys of a config.
#pragma once

#include <array>

#include "config/object_reader.hpp"

namespace tracefab {

inline constexpr std::array<KeyInfo, 27> config_keys{{
    {"format", "The version of the file's format: 1"},
    {"description", "Text for the reader"},
    {"platform", "The name or the file of the board"},
    {"set", "Parameters to change, as OWNER.PARAMETER"},
    {"schedule", "Times, each with the clocks, power domains, CPUs and parts to switch then"},
    {"workload", "A recording, a workload script, a snapshot folder or a perf.data"},
    {"program", "A program to capture first, and its arguments"},
    {"sysroot", "Where the program's loader and libraries are"},
    {"env", "The program's environment, as a list of NAME=VALUE"},
    {"session", "A perf or sysfs session, or a list of them"},
    {"script", "A register script, in place of Linux"},
    {"linux", "A real Linux and the command to run in it, in place of the Linux model"},
    {"out", "Where the results go"},
    {"limit", "Kill the tasks at this simulated time"},
    {"for", "Start the workload over until this much simulated time has passed"},
    {"shuffle", "A seed by which simultaneous edges tick in a random order"},
    {"seed", "Make other random choices"},
    {"verify", "Decode the trace and compare it with what ran"},
    {"lockstep", "Tick everything on every cycle"},
    {"reg_log", "Write registers.csv"},
    {"waves", "The components whose waves go into waves.vcd, or all"},
    {"waves_window", "The time that the waves cover, as FROM..TO"},
    {"timeline", "Write timeline.json, for Perfetto"},
    {"truth", "Write truth.csv: what ran, and what became of its trace"},
    {"repeat", "Run the workload this many times on the same hardware"},
    {"timing", "Print the timing report"},
    {"expect", "Paths into report.json, with what must be true of each"},
}};

/// They describe a run without a guest, which has its command in their place.
inline constexpr std::array<std::string_view, 8> keys_without_guest{"workload", "program", "sysroot", "env",
                                                                    "session",  "script",  "repeat",  "for"};

/// Those of "linux".
inline constexpr auto guest_keys = std::to_array<KeyInfo>({
    {"command", "A line for the guest's shell, or a list of a program and its arguments"},
    {"linux", "Which of Debian's kernels, with its perf: 6.12 or 7.3"},
    {"file", "A file or a folder for the guest's working folder, or a list of them"},
    {"module", "A module to load in place of the one of its name, or a list of them"},
    {"modules", "The tree from which to take the modules"},
    {"kernel", "The kernel's Image"},
    {"append", "Text for the kernel's command line, or a list of such texts"},
    {"gdb", "The port of 127.0.0.1 on which to wait for gdb"},
    {"selftests", "True to run perf's own CoreSight tests, after the command if there is one"},
    {"selftest", "The name of one of those tests to run alone, or a list of them"},
    {"junit", "The file for the results of those tests, as JUnit XML"},
});

/// These are flags of `tracefab linux` too, so they may stand either in "linux" or beside it.
inline constexpr std::array<std::string_view, 13> keys_in_either_place{
    "platform", "set",     "schedule", "out",          "limit",    "seed", "verify",
    "timing",   "reg_log", "waves",    "waves_window", "timeline", "truth"};

inline constexpr std::array<KeyInfo, 16> perf_keys{{
    {"sysfs", "False or left out, for a perf session"},
    {"event", "perf's -e, or a list of them"},
    {"per_thread", "Trace only the first thread"},
    {"aux_size", "The size of each AUX ring, with a unit; a bare number under 4096 counts pages"},
    {"all_cpus", "perf's -a"},
    {"cpus", "perf's -C"},
    {"timestamp", "perf's -T"},
    {"filter", "perf's --filter, or a list of them"},
    {"snapshot", "perf's -S: true, or its options"},
    {"snapshot_every", "The time between snapshots"},
    {"snapshot_at", "The times of snapshots"},
    {"poll_every", "The time between drains by a worker"},
    {"count_only", "Report the size of perf.data, but store no trace"},
    {"count", "Take a sample every so many events"},
    {"freq", "Take so many samples a second"},
    {"call_graph", "Record call chains: true, or fp,DEPTH"},
}};

inline constexpr std::array<KeyInfo, 6> sysfs_keys{{
    {"sysfs", "True, for a session through sysfs"},
    {"sink", "The name of the sink"},
    {"sources", "The names of the sources; by default all that reach the sink"},
    {"buffer_size", "The size of an ETR's buffer"},
    {"flush_at", "The function or address at which the ETMs flush the sink, through the CTIs"},
    {"stop_on_flush", "Have a TMC stop at a flush; it needs driver.version=7.3"},
}};

}  // namespace tracefab
