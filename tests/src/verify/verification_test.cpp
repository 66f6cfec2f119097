#include "files/recording/reader.hpp"
#include "run/simulation.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"
#include "support/judges.hpp"

namespace tracefab::test {
namespace {

// SystemC allows one simulation in a process, so this case has no sections.
TEST_CASE("verification fails when a delivered byte is altered, or trace that decodes was not delivered") {
    RunConfig config = read_run_config(source_dir() / "configs/fork-loss.json");
    const RunPlan plan(config, {build_dir()});
    const ScratchDir out;
    const auto recording = std::make_shared<RecordingReader>(source_dir() / "traces/fork.tfr");
    SimulationResult result = simulate(config, plan, recording, out.path());
    const auto failure = [&] {
        return verify::audit(result.report.logs, result.books, recording, verify::Depth::Everything)
            .verdict->failure.value_or("");
    };
    REQUIRE(failure().empty());

    const std::string original = read_file(out / "perf.data");
    const std::string trace = read_file(out / "snapshot/trace.bin");
    const auto unaltered = judge_with_perf(out.path()).by_tid;
    constexpr std::size_t frame = 16;
    std::size_t noticed = 0;
    for (std::size_t offset = 10 * frame; offset + 10 * frame < trace.size(); offset += 41 * frame) {
        CAPTURE(offset);
        std::string altered = original;
        altered.at(original.find(trace.substr(offset, 2 * frame)) + 5) ^= 1;
        write_file(out / "perf.data", altered);
        // Some bits, such as a timestamp's, say nothing of instructions.
        const bool matters = judge_with_perf(out.path()).by_tid != unaltered;
        CHECK(failure().starts_with("CPU ") == matters);
        noticed += matters ? 1 : 0;
    }
    CHECK(noticed >= 10);
    write_file(out / "perf.data", original);
    REQUIRE(failure().empty());

    DeliveryList& deliveries = result.report.logs.front().files.deliveries;
    const auto failure_after = [&](auto change_periods) {
        const DeliveryList before = std::exchange(deliveries, {});
        for (std::size_t index = 0; index < before.size(); ++index) {
            Delivery delivery = before[index];
            if (index == 0) {
                change_periods(delivery.buffer.periods);
            }
            deliveries.push_back(delivery);
        }
        return failure();
    };
    CHECK_THAT(failure_after([](auto& periods) { ++periods.back().least; }),
               Catch::Contains("was delivered, but does not decode"));
    CHECK_THAT(failure_after([](auto& periods) { periods.pop_back(); }),
               Catch::Contains("from bytes that follow no sync"));
}

TEST_CASE("the counts of a run that loses nothing need no file") {
    RunConfig config = read_run_config(source_dir() / "configs/demo.json");
    const RunPlan plan(config, {build_dir()});
    const ScratchDir out;
    const auto recording = std::make_shared<RecordingReader>(source_dir() / "traces/sort.tfr");
    SimulationResult result = simulate(config, plan, recording, out.path());
    std::filesystem::remove_all(out / "perf.data");
    std::filesystem::remove_all(out / "snapshot");
    account_for(result, recording, verify::Depth::WhatIsInDoubt);
    CHECK(result.report.instructions.delivered == recording->tasks().front().instructions);
}

}  // namespace
}  // namespace tracefab::test
