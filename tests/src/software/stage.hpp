// A Juno for software to run on, with no instruments and no report.
#pragma once

#include "catalogue/component_types.hpp"
#include "models/support/bench.hpp"
#include "platform/description/load.hpp"
#include "software/software.hpp"
#include "support/host.hpp"

namespace tracefab::test {

inline PlatformDescription juno_with(const Settings& settings = {}) {
    return load_platform(source_dir() / "platforms/juno.json", shipped_types(), settings);
}

/// What must outlive the stage.
struct Backstage {
    FreshKernel kernel;
    ScratchDir scratch;
    OutputFolder out{scratch / "out"};
    UserSignals user_signals{out};
    PlatformDescription description = juno_with();
};

class JunoStage final : Backstage, public Stage {
public:
    JunoStage() : Stage(description, user_signals) { folder = out.staging(); }

    Hardware& hardware() override { return hardware_; }
    void finish(Findings& /*findings*/) override { end = hardware_.scheduler.kernel_time(); }

    /// Gives the software the shipped sort, if it asks for a workload.
    Findings perform(Software& software) {
        if (!software.prepare(*this).cpus.empty()) {
            workload.reader = std::make_shared<RecordingReader>(source_dir() / "traces/sort.tfr");
        }
        return software.run(*this);
    }

    Time end = Time::never();

private:
    Hardware hardware_{description, {}, {}, {.pace = Pace::RunAhead}, scratch / "dmesg.txt"};
};

}  // namespace tracefab::test
