// What drives the hardware in a run: the Linux model, a register script, a guest or a debugger.
#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "software/findings.hpp"
#include "software/hardware.hpp"
#include "software/user_signals.hpp"

namespace tracefab {

/// Within the folder of results.
using FileNames = std::set<std::filesystem::path>;

/// The recording that a run replays.
struct Workload {
    std::filesystem::path file;
    std::shared_ptr<RecordingReader> reader;  ///< Null if the software replays none.
    ProgramEnding ending;
    std::vector<std::string> capture_warnings;

    /// `has_run_out`: the software would have gone on, had the recording been longer.
    void warn(Findings& findings, bool has_run_out) const {
        findings.warnings.insert(findings.warnings.end(), capture_warnings.begin(), capture_warnings.end());
        if (has_run_out && reader->was_cut() && findings.outcome == Outcome::Finished) {
            findings.warnings.emplace_back("the recording was cut before the program ended");
        }
    }
};

/// What a run lends to its software.
class Stage {
public:
    Stage(const PlatformDescription& description, UserSignals& user_signals)
        : platform(description), signals(user_signals) {}
    virtual ~Stage() = default;

    /// The first call builds it, which SystemC allows once in a process.
    virtual Hardware& hardware() = 0;
    /// Reads the hardware and closes its logs; the outcome becomes a hang if there was one. Call it once, after the
    /// simulation, with the software's modules still alive.
    virtual void finish(Findings& findings) = 0;

    const PlatformDescription& platform;
    UserSignals& signals;
    std::filesystem::path folder;  ///< Where the files go.
    FileNames common_files;        ///< Those that the run itself writes there.
    std::optional<Time> limit;
    Workload workload;
};

/// A run calls these in their order. Any may throw InputError.
class Software {
public:
    /// Who replays the workload, and for how long at most. With no CPUs, none is recorded.
    struct Replays {
        std::vector<CpuId> cpus;
        std::optional<Time> limit;
    };

    virtual ~Software() = default;

    /// Such as "the script".
    virtual std::string_view name() const = 0;
    /// Changes the platform that was named at `place`, and takes out the settings that it has used for that.
    virtual void fit(PlatformDescription& /*platform*/, const Place& /*place*/, Settings& /*settings*/) const {}
    virtual Replays prepare(Stage& /*stage*/) { return {}; }
    /// Those that it will write, so that one of the user's is refused before any long work. It is asked again once
    /// the stage has a workload.
    virtual FileNames file_names(const Stage& /*stage*/) const { return {}; }
    virtual Findings run(Stage& stage) = 0;
    /// Adds what it can say only once its files have been audited.
    virtual void conclude(Findings& /*findings*/) {}
};

}  // namespace tracefab
