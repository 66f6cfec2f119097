#include "run/simulation.hpp"

#include <algorithm>
#include <utility>

#include "os/kernel.hpp"
#include "os/perf/perf_session.hpp"
#include "run/testbed.hpp"
#include "tracefab/etm4/etm4.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab {
namespace {

std::unique_ptr<os::Session> make_session(const RunPlan& plan, Testbed& testbed, os::CoresightBus& devices,
                                          const Replay& task, const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    if (const auto* perf = std::get_if<os::PerfPlan>(&plan.session)) {
        return std::make_unique<os::PerfSession>(testbed.machine, devices, *perf, task, folder);
    }
    auto session = std::make_unique<os::SysfsSession>(testbed.machine, devices, std::get<os::SysfsPlan>(plan.session),
                                                      task.task_id(), folder);
    if (auto* port = dynamic_cast<Tpiu*>(testbed.platform.find(plan.main_path().sink->name))) {
        port->on_pins = [probe = session.get()](ByteView bytes) { probe->record_pins(bytes); };
    }
    return session;
}

/// The stretches within [begin, end), counted from `begin`.
std::vector<DeliveredStretch> stretches_between(std::span<const DeliveredStretch> all, std::uint64_t begin,
                                                std::uint64_t end) {
    std::vector<DeliveredStretch> part;
    for (const DeliveredStretch& stretch : all) {
        const std::uint64_t first = std::max(stretch.first, begin);
        if (const std::uint64_t last = std::min(stretch.first + stretch.count, end); first < last) {
            part.push_back({first - begin, last - first, stretch.whole});
        }
    }
    return part;
}

std::vector<std::vector<DeliveredStretch>> delivered_by_session(const Testbed& testbed, CpuId cpu,
                                                                std::vector<std::uint64_t> starts) {
    const Etm4* etm = testbed.platform.etm4(cpu);
    const Decodability decodable = etm != nullptr ? testbed.ledger.decodability(etm->encoder()) : Decodability{};
    starts.push_back(testbed.platform.cpu(cpu).retired());
    std::vector<std::vector<DeliveredStretch>> delivered;
    for (std::size_t number = 0; number + 1 < starts.size(); ++number) {
        delivered.push_back(stretches_between(decodable.stretches, starts[number], starts[number + 1]));
    }
    return delivered;
}

}  // namespace

std::filesystem::path session_folder(const std::filesystem::path& folder, std::size_t number) {
    return number == 0 ? folder : folder / ("session" + std::to_string(number + 1));
}

SimulationResult simulate(const RunConfig& config, const RunPlan& plan,
                          const std::shared_ptr<RecordingReader>& recording, const std::filesystem::path& folder) {
    Testbed testbed(config, plan, folder);
    os::CoresightBus devices(testbed.machine);
    const auto jobs = [&](std::size_t number) -> std::optional<os::Job> {
        if (number == config.repeat) {
            return std::nullopt;
        }
        os::Job job{.task = std::make_unique<Replay>(recording, 0, 0)};
        job.session = make_session(plan, testbed, devices, *job.task, session_folder(folder, number));
        return job;
    };
    os::Kernel kernel("tracefab:kernel", testbed.machine, devices, jobs, config.limit.value_or(Testbed::longest_run));
    testbed.run();

    SimulationResult result{.report = {.outcome = kernel.has_killed() ? Outcome::Limit : Outcome::Finished,
                                       .task = Replay(recording, 0, 0).name(),
                                       .cpu = plan.os.cpu,
                                       .sink = plan.main_path().sink->name,
                                       .has_perf_data = std::holds_alternative<os::PerfPlan>(plan.session),
                                       .sessions = kernel.job_starts().size()},
                            .delivered = delivered_by_session(testbed, plan.os.cpu, kernel.job_starts())};
    testbed.finish(result.report);
    return result;
}

}  // namespace tracefab
