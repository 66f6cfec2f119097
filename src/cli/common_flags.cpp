#include "cli/common_flags.hpp"

#include <fmt/core.h>
#include <sched.h>

#include "config/quantities.hpp"
#include "software/linux/perf/options/perf_plan.hpp"
#include "text/names.hpp"
#include "workload/capture/capture.hpp"

namespace tracefab::cli {
namespace {

std::size_t usable_cores() {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// If the command is `taskset MASK PROGRAM...` or `taskset -c LIST PROGRAM...`, sets os.cpu_mask and keeps the rest.
/// The real one would pin QEMU to the host's CPUs, and the program to none of the platform's.
void take_taskset(RunConfig& config) {
    constexpr std::size_t cpus_in_mask = 64;
    auto* const command = std::get_if<RunConfig::Command>(&config.workload);
    if (command == nullptr || std::filesystem::path(command->front()).filename() != "taskset") {
        return;
    }
    const bool is_list = command->size() > 1 && (command->at(1) == "-c" || command->at(1) == "--cpu-list");
    const std::size_t program = is_list ? 3 : 2;
    if (command->size() <= program || command->at(program - 1).starts_with('-')) {
        throw InputError("taskset", "write taskset -c LIST PROGRAM, or taskset MASK PROGRAM");
    }
    std::string mask = command->at(program - 1);
    if (is_list) {
        std::uint64_t bits = 0;
        for (const CpuId cpu : os::parse_cpu_list(Json::from_flag("taskset", mask), cpus_in_mask)) {
            bits |= 1ULL << raw(cpu);
        }
        mask = fmt::format("{:x}", bits);
    }
    if (mask.find_first_not_of("0x") == std::string::npos) {
        throw InputError("taskset", "the mask has no CPU");
    }
    const Json value = Json::from_flag("taskset", mask.starts_with("0x") ? mask : "0x" + mask);
    config.settings.push_back({"os.cpu_mask", value, value.place()});
    command->erase(command->begin(), command->begin() + static_cast<std::ptrdiff_t>(program));
}

}  // namespace

std::vector<Flag> with_guest_flags(std::span<const Flag> own) {
    std::vector<Flag> flags(own.begin(), own.end());
    flags.insert(flags.end(), guest_flags.begin(), guest_flags.end());
    return flags;
}

OptionValues option_values(const Arguments& arguments) {
    return [&arguments](std::string_view flag) { return arguments.values(flag); };
}

std::vector<std::string> words_of(const Arguments& arguments, const Names& flags) {
    std::vector<std::string> words;
    for (const std::string_view flag : flags) {
        for (const Json& value : arguments.values(flag)) {
            words.push_back(fmt::format("--{}={}", flag, value.string()));
        }
        if (arguments.has(flag) && arguments.values(flag).empty()) {
            words.push_back(fmt::format("--{}", flag));
        }
    }
    return words;
}

std::vector<std::string> guest_words(const Arguments& arguments) {
    return words_of(arguments, names_of(guest_flags, &Flag::name));
}

std::optional<std::uint64_t> positive_count(const Arguments& arguments, std::string_view flag) {
    const std::optional<Json> count = arguments.value(flag);
    if (count && parse_count(*count) == 0) {
        throw count->error("it must be at least 1");
    }
    return count ? std::optional(parse_count(*count)) : std::nullopt;
}

std::size_t job_count(const Arguments& arguments) {
    return positive_count(arguments, "jobs").value_or(usable_cores());
}

void apply_common_flags(const Arguments& arguments, RunConfig& config) {
    if (arguments.has("platform")) {
        config.platform = arguments.value("platform");
        config.platform_relative_to.clear();
    }
    for (const Json& setting : arguments.values("set")) {
        config.settings.push_back(parse_setting(setting.string()));
    }
    for (const Json& entry : arguments.values("at")) {
        config.schedule.push_back(parse_timed_switch(entry));
    }
    config.out = arguments.text("out").value_or(config.out);
    read_numbers([&arguments](std::string_view flag) { return arguments.value(flag); }, config);
    config.timing = config.timing || arguments.has("timing");
    config.verify = config.verify || arguments.has("verify");
    config.lockstep = config.lockstep || arguments.has("lockstep");
    config.register_log = config.register_log || arguments.has("reg-log");
    config.timeline = config.timeline || arguments.has("timeline");
    config.truth = config.truth || arguments.has("truth");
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
