#include "cli/taskset.hpp"

#include <fmt/core.h>

#include "software/linux/perf/options/perf_plan.hpp"

namespace tracefab::cli {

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

}  // namespace tracefab::cli
