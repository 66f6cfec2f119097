#include "cli/common_flags.hpp"

#include <sched.h>

#include "cli/taskset.hpp"
#include "config/quantities.hpp"
#include "text/names.hpp"
#include "workload/capture/capture.hpp"

namespace tracefab::cli {
namespace {

std::size_t usable_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

std::size_t job_count(const Arguments& arguments) {
    const std::optional<Json> jobs = arguments.value("jobs");
    if (jobs && parse_count(*jobs) == 0) {
        throw jobs->error("it must be at least 1");
    }
    return jobs ? parse_count(*jobs) : usable_cores();
}

void apply_common_flags(const Arguments& arguments, RunConfig& config) {
    if (arguments.has("platform")) {
        config.platform = arguments.value("platform");
        config.platform_relative_to.clear();
    }
    for (const Json& setting : arguments.values("set")) {
        config.settings.push_back(parse_setting(setting.string()));
    }
    if (const auto out = arguments.value("out")) {
        config.out = out->string();
    }
    read_numbers([&arguments](std::string_view flag) { return arguments.value(flag); }, config);
    config.timing = config.timing || arguments.has("timing");
    config.verify = config.verify || arguments.has("verify");
    config.lockstep = config.lockstep || arguments.has("lockstep");
    config.register_log = config.register_log || arguments.has("reg-log");
    config.timeline = config.timeline || arguments.has("timeline");
    if (arguments.has("waves")) {
        config.waves.components = arguments.values("waves");
    }
    if (arguments.has("waves-window")) {
        config.waves.window = arguments.value("waves-window");
    }
}

void apply_workload_flags(const Arguments& arguments, RunConfig& config) {
    if (const auto& command = arguments.command()) {
        if (command->empty()) {
            throw InputError("--", "name a program after it");
        }
        arguments.refuse({"workload"},
                         "give a recording or a program, not both; the program is " + in_quotes(command->front()));
        config.workload = *command;
        take_taskset(config);
    } else if (const auto recording = arguments.value("workload")) {
        config.workload = std::filesystem::path(recording->string());
    }
    if (const auto sysroot = arguments.value("sysroot")) {
        config.sysroot = sysroot->string();
    }
    if (!std::holds_alternative<RunConfig::Command>(config.workload)) {
        arguments.refuse({"env"}, "it is for a program, and a recording or a workload script has none");
    }
    for (const Json& variable : arguments.values("env")) {
        set_variable(config.environment, variable);
    }
}

}  // namespace tracefab::cli
