#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "software/bare/trace_files.hpp"
#include "software/bare/turns.hpp"
#include "software/linux/coresight/sink.hpp"
#include "software/script/program.hpp"
#include "software/script/rationed_source.hpp"
#include "workload/replay.hpp"

namespace tracefab::script {

/// What the CPUs of a script share.
struct Shared {
    Machine& machine;
    const AddressMap& map;
    bare::Turns& turns;
    bare::TraceFiles& files;
    Notes& notes;
    std::shared_ptr<RecordingReader> recording;  ///< Null unless a step runs the workload.
};

/// Does the steps of one CPU, on its thread, from time 0. Make it during elaboration.
class Interpreter {
public:
    Interpreter(const CpuProgram& program, Shared shared);
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    /// After the run: notes where it stood, unless it had finished.
    void note_ending();

private:
    void run();
    void run(const Steps& steps);
    void perform(const Write& step);
    void perform(const Modify& step);
    void perform(const Read& step);
    void perform(const Expect& step);
    void perform(const Poll& step);
    void perform(const Delay& step);
    void perform(const PowerSwitch& step);
    void perform(const ExecuteBarrier& step);
    void perform(const Loop& step);
    void perform(const If& step);
    void perform(const Send& step);
    void perform(const WithInterruptsOff& step);
    void perform(const Signal& step);
    void perform(const AwaitSignal& step);
    void perform(const Fill& step);
    void perform(const RunWorkload& step);
    void perform(const DumpSink& step);
    void perform(const DumpMemory& step);

    /// Throws StepError for a system register that this CPU does not have.
    Register register_at(const Location& location) const;
    std::uint64_t load(const Location& location);
    void store(const Location& location, std::uint64_t value);
    os::Harvest find_buffer_of(const ComponentDescription& etr);
    void spend(std::uint64_t steps) { shared_.turns.spend(cpu_.id(), steps); }
    /// One that says where and when.
    Finding finding(std::string text = "") const;
    Finding finding(const Location& location, std::uint64_t actual, std::optional<Bits> wanted = {}) const;

    const CpuProgram& program_;
    Shared shared_;
    Processor& cpu_;
    std::vector<std::uint64_t> variables_;
    const Step* current_ = nullptr;
    std::set<std::uint64_t> written_pages_;
    std::set<std::string> poll_names_;  ///< The poller refers to them until the run is over.
    std::optional<Replay> task_;
    std::optional<RationedSource> ration_;
    std::uint64_t activity_due_at_ = 0;  ///< In instructions retired.
    bool task_has_ended_ = false;
};

}  // namespace tracefab::script
