#include "os/params.hpp"

#include <array>

namespace tracefab::os {

ParameterTable<DriverParams> DriverParams::table() {
    static constexpr std::array<std::string_view, 5> stalls{"off", "0", "1", "2", "3"};
    static constexpr std::array<std::string_view, 2> versions{"6.1", "6.12"};
    static constexpr std::array entries{
        parameter<DriverParams, &DriverParams::poll_count>({.name = "poll_count",
                                                            .min = 1,
                                                            .max = 10'000'000,
                                                            .basis = Basis::Documented,
                                                            .meaning = "Reads before a wait for hardware gives up"}),
        parameter<DriverParams, &DriverParams::poll_delay>({.name = "poll_delay",
                                                            .unit = Unit::Picoseconds,
                                                            .max = milliseconds(10).count(),
                                                            .basis = Basis::Documented,
                                                            .meaning = "Delay between those reads"}),
        parameter<DriverParams, &DriverParams::copy_time>(
            {.name = "copy_time",
             .unit = Unit::Picoseconds,
             .max = seconds(1).count(),
             .meaning = "Time to copy 1 MiB from an ETR's buffer; from a report of 2.5 ms for 4 MiB on a Juno r2"}),
        parameter<DriverParams, &DriverParams::etm_stall>(
            {.name = "etm_stall",
             .unit = Unit::Choice,
             .choices = stalls,
             .basis = Basis::Documented,
             .meaning = "TRCSTALLCTLR level at which an ETM stalls its CPU. Linux offers it only in sysfs mode"}),
        parameter<DriverParams, &DriverParams::etm_sync_period>({.name = "etm_sync_period",
                                                                 .unit = Unit::Size,
                                                                 .min = 256,
                                                                 .max = mebibyte,
                                                                 .power_of_two = true,
                                                                 .basis = Basis::Documented,
                                                                 .meaning = "Trace between an ETM's periodic syncs"}),
        parameter<DriverParams, &DriverParams::dynamic_debug>(
            {.name = "dynamic_debug",
             .unit = Unit::Switch,
             .meaning = "Whether dmesg.txt has the driver's debug messages too. They take no time"}),
        parameter<DriverParams, &DriverParams::version>(
            {.name = "version",
             .unit = Unit::Choice,
             .choices = versions,
             .basis = Basis::Documented,
             .meaning = "Linux 6.1 programs a TMC that is not ready; 6.12 refuses to"}),
        parameter<DriverParams, &DriverParams::etr_buffer>(
            {.name = "etr_buffer",
             .unit = Unit::Choice,
             .choices = etr_buffer_names,
             .basis = Basis::Documented,
             .meaning = "The kind of buffer that an ETR gets; auto chooses as Linux does"}),
    };
    return entries;
}

ParameterTable<OsParams> OsParams::table() {
    static constexpr std::array entries{
        parameter<OsParams, &OsParams::cpu>(
            {.name = "cpu",
             .max = 4095,
             .meaning = "The CPU that runs the program. Unless set, the first that the session traces"}),
        parameter<OsParams, &OsParams::trap_time>({.name = "trap_time",
                                                   .unit = Unit::Picoseconds,
                                                   .max = seconds(1).count(),
                                                   .meaning = "Time in the kernel for each system call"}),
        parameter<OsParams, &OsParams::cross_call_time>(
            {.name = "cross_call_time",
             .unit = Unit::Picoseconds,
             .max = seconds(1).count(),
             .meaning = "From asking another CPU to run a function until it does"}),
        parameter<OsParams, &OsParams::page_size>({.name = "page_size",
                                                   .unit = Unit::Size,
                                                   .min = 4 * kibibyte,
                                                   .max = 64 * kibibyte,
                                                   .power_of_two = true,
                                                   .basis = Basis::Documented,
                                                   .meaning = "The kernel's page size; arm64 has 4, 16 and 64 KiB"}),
        parameter<OsParams, &OsParams::hang_patience>(
            {.name = "hang_patience",
             .unit = Unit::Picoseconds,
             .max = seconds(1'000'000).count(),
             .meaning = "How long the workload or a script goes on after a hang is found, before it is killed"}),
    };
    return entries;
}

}  // namespace tracefab::os
