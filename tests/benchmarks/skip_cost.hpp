// What one skip costs the host: a CPU replays a recording beside a tracer that wants only a block now and then.
#pragma once

#include <ctime>
#include <filesystem>
#include <memory>
#include <systemc>

#include "files/recording/reader.hpp"
#include "tracefab/cpu/cpu.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {

/// It elaborates SystemC, so a process can have only one.
class SkipCost final : private Tracer {
public:
    explicit SkipCost(const std::filesystem::path& recording)
        : recording_(std::make_shared<RecordingReader>(recording)) {
        cpu_.set_tracer(*this);
    }

    /// CPU seconds for each skip of that many cycles, the recording being replayed as often as it takes.
    double seconds_to_skip(Cycle stretch) {
        constexpr std::uint64_t enough = 50'000;
        stretch_ = stretch;
        skips_ = 0;
        sc_core::sc_spawn([this] {
            while (skips_ < enough) {
                Replay replay(recording_, 0, 0);
                cpu_.run(replay, {});
            }
        });
        const std::clock_t start = std::clock();
        sc_core::sc_start();
        return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(skips_);
    }

private:
    bool retire(const Block& /*block*/, Clocked& /*cpu*/) override { return true; }
    void trap(const Trap& /*trap*/, Address /*handler*/) override {}
    void change_context(const Context& /*context*/) override {}
    Cycle begin_silence(Skipper& /*cpu*/) override { return clock_.cycle() + stretch_; }
    void skip(std::uint64_t /*instructions*/) override { ++skips_; }

    std::shared_ptr<RecordingReader> recording_;
    Scheduler scheduler_{"scheduler", {.pace = Pace::RunAhead}};
    ClockDomain clock_{scheduler_, megahertz(1000)};
    Cpu cpu_{"cpu", {}, clock_};
    Cycle stretch_;
    std::uint64_t skips_ = 0;
};

}  // namespace tracefab::test
