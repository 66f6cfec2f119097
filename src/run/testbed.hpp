#pragma once

#include <deque>
#include <filesystem>
#include <memory>
#include <optional>

#include "report/probes/activity_probe.hpp"
#include "report/probes/register_log.hpp"
#include "report/probes/retirement_probe.hpp"
#include "report/probes/wave_probe.hpp"
#include "run/simulation.hpp"

namespace tracefab {

/// The hardware of a run and the instruments on it, whatever software drives them.
class Testbed : public Hardware {
public:
    Testbed(const RunConfig& config, const RunPlan& plan, const std::filesystem::path& folder);
    ~Testbed();

    /// Looks for code that no decoder has, while the recording is replayed. It may be null.
    void watch(const std::shared_ptr<RecordingReader>& recording);
    /// As Stage::finish().
    void finish(Findings& findings);
    /// Joins those findings to what the hardware and the instruments knew. Call it once, after that.
    SimulationResult result(Findings findings);

private:
    void watch_cpus();
    void watch_stms();
    void read_hardware();
    void read_stms();
    void await_late_conditions();

    std::optional<RegisterLog> register_log_;
    ActivityProbe activity_{platform, scheduler};
    std::optional<WaveProbe> waves_;
    std::deque<RetirementProbe> retirement_probes_;
    std::shared_ptr<RecordingReader> recording_;
    RunReport report_;
    verify::Books books_;
};

}  // namespace tracefab
