#include <array>
#include <iostream>

#include "cli/common_flags.hpp"
#include "cli/program.hpp"
#include "cli/standard_output.hpp"
#include "cli/verb.hpp"
#include "config/quantities.hpp"
#include "report/failure.hpp"
#include "report/text/summary.hpp"
#include "run/run.hpp"
#include "software/debug/server.hpp"

namespace tracefab::cli {
namespace {

using debug::ServeRequest;

constexpr std::array<Flag, 19> serve_flags{{
    {"platform", "NAME|FILE", "The board"},
    {"jtag", "PORT", "Be a JTAG probe for OpenOCD's remote_bitbang. Port 0 is any that is free"},
    {"devmemd", "PORT", "Be the devmemd of Arm's CSAL tools. For either, ADDRESS:PORT leaves loopback"},
    {"tck", "FREQUENCY", "jtag: the clock, by which simulated time passes (default: 10MHz)"},
    {"request-time", "TIME", "devmemd: the simulated time between requests (default: 10us)"},
    {"set", "PATH=VALUE", "Change a parameter, such as tmc_etf0.size=8KiB", 0, true},
    {"workload", "FILE", "The recording or workload script to run over and over (default: a sort)"},
    {"sysroot", "DIR", "Where PROGRAM's loader and libraries are"},
    environment_flag,
    {"cpu", "LIST", "The CPUs that each run the workload, such as 0,2-3 (default: 0)", 'C'},
    {"once", "", "End when the first client leaves, not at Ctrl-C"},
    {"limit", "TIME", "End at this simulated time"},
    {"out", "DIR", "Where the results go (default: out)"},
    {"reg-log", "", "Write every register access to registers.csv"},
    {"waves", "NAME,...|all", "As for run", 0, true},
    {"waves-window", "FROM..TO", "As for run"},
    {"timeline", "", "As for run"},
    {"truth", "", "As for run"},
    {"lockstep", "", "Tick everything on every cycle: slow, same results"},
}};

Time tck_period(const Json& value) {
    const Frequency frequency = parse_frequency(value);
    if (frequency < Frequency{1000} || frequency > megahertz(1000)) {
        throw value.error("the clock must be from 1 kHz to 1 GHz");
    }
    return Time{seconds(1).count() / frequency.count()};
}

Time request_time(const Json& value) {
    const Time time = parse_time(value);
    if (time > seconds(1)) {
        throw value.error("a request may take at most 1 s");
    }
    return time;
}

ServeRequest request_from(const Arguments& arguments) {
    if (const auto address = arguments.value("jtag")) {
        arguments.refuse({"devmemd"}, "a server speaks one protocol; give --jtag or --devmemd");
        arguments.refuse({"request-time"}, "it is for --devmemd; with --jtag, give --tck");
        return {ServeRequest::Protocol::RemoteBitbang, *address,
                tck_period(arguments.value("tck").value_or(Json("10 MHz")))};
    }
    if (const auto address = arguments.value("devmemd")) {
        arguments.refuse({"tck"}, "it is for --jtag; with --devmemd, give --request-time");
        return {ServeRequest::Protocol::Devmemd, *address,
                request_time(arguments.value("request-time").value_or(Json("10 us")))};
    }
    throw InputError("serve", "give --jtag PORT for OpenOCD, or --devmemd PORT for Arm's CSAL tools");
}

ExitStatus perform_serve(const Arguments& arguments) {
    arguments.operands(0);
    RunConfig config;
    apply_common_flags(arguments, config);
    apply_workload_flags(arguments, config);
    ServeRequest request = request_from(arguments);
    request.cpus = arguments.value("cpu");
    request.ends_with_first_client = arguments.has("once");
    request.warn = [](const std::string& warning) { print_warnings({&warning, 1}); };
    request.on_listening = [protocol =
                                arguments.has("jtag") ? "remote_bitbang" : "devmemd"](const std::string& address) {
        std::cout << "Serving " << protocol << " on " << address << '\n' << std::flush;
    };
    const RunReport report = run(config, this_program(), std::make_shared<debug::Server>(request));
    print_warnings(report.warnings);
    std::cout << with_colour(summary_text(report, config.out));
    return reasons_to_fail(report).empty() ? ExitStatus::Success : ExitStatus::Failure;
}

}  // namespace

Verb serve_verb() {
    return {.name = "serve",
            .purpose = "Let OpenOCD or Arm's CSAL tools drive a simulated board while a program runs on it",
            .usage =
                "tracefab serve --platform NAME --jtag PORT | --devmemd PORT [OPTION]...\n"
                "                      [--workload FILE | -- PROGRAM [ARG]...]",
            .example = "tracefab serve --platform juno --jtag 5555 --out out -- ./program",
            .flags = serve_flags,
            .takes_command = true,
            .perform = perform_serve};
}

}  // namespace tracefab::cli
