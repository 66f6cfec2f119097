// The kernel as a session sees it, on CPUs that retire an instruction in each nanosecond.
#include "software/linux/kernel/kernel.hpp"

#include <fmt/core.h>

#include "src/machine/board.hpp"
#include "support/catch.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

/// Traces nothing, and notes what it is told.
struct Onlooker final : os::Session {
    void begin(Processor& /*cpu*/, const os::Task& /*first*/, const Mapping& /*kernel*/) override { story += "begin "; }
    void end(Processor& /*cpu*/) override { story += "end "; }
    void task_forked(Processor& /*cpu*/, const os::Task& child) override {
        story += fmt::format("fork{} ", child.number);
        child_ids.push_back(raw(child.id));
    }
    void task_mapped(Processor& /*cpu*/, const os::Task& /*task*/, const Mapping& /*mapping*/) override {}
    void task_ended(Processor& /*cpu*/, const os::Task& task) override { story += fmt::format("exit{} ", task.number); }
    void switched_in(Processor& cpu, const os::Task* /*previous*/, const os::Task* next) override {
        if (next != nullptr) {
            visits += fmt::format("{}@{} ", next->number, raw(cpu.id()));
        }
    }
    std::optional<Coverage> coverage(CpuId /*cpu*/, Privilege /*privilege*/) const override { return std::nullopt; }

    std::string story;
    std::string visits;  ///< TASK@CPU
    std::vector<std::uint32_t> child_ids;
};

/// Runs a workload script with these steps to its end.
struct Booted : BoardWith<os::LinuxMachine> {
    explicit Booted(const std::string& steps, const os::OsParams& params = {}, os::JobPlan jobs = {},
                    Time limit = seconds(1))
        : BoardWith(shipped_platform("percpu"), os::DriverParams{}, params) {
        write_file(folder / "script.json", R"({"format": 1, "programs": {"main": [)" + steps + "]}}");
        generate_recording(folder / "script.json", folder / "script.tfr", std::nullopt);
        jobs.make_sessions = [this] { return std::vector<os::Session*>{&seen}; };
        system = std::make_unique<os::Kernel>("linux", machine, platform, devices,
                                              std::make_shared<RecordingReader>(folder / "script.tfr"), jobs, limit);
        simulate();
        REQUIRE(system->result().has_finished);
    }

    double microseconds_taken() const { return static_cast<double>(whole_nanoseconds(system->pace().time)) / 1000; }

    os::CoresightBus devices{machine};
    Onlooker seen;
    std::unique_ptr<os::Kernel> system;
};

const std::string fork_and_wait = R"({"fork": [{"compute": 100000}]}, {"wait": "all"})";

TEST_CASE("a task takes the time of its instructions, its sleep and its two system calls") {
    const Booted run(R"({"compute": 100000}, {"sleep": "1 ms"})", {.trap_time = microseconds(5)});
    CHECK(run.microseconds_taken() == Approx(100 + 1000 + 2 * 5).margin(0.05));
    CHECK(!run.system->result().has_killed);
}

TEST_CASE("a child starts a stride from its parent, which comes back to its own CPU after waiting") {
    const Booted run(fork_and_wait, {.cpu = CpuId{3}, .cpu_stride = 2});
    CHECK(run.seen.visits == "0@3 1@1 0@3 ");
    CHECK(run.seen.story == "begin fork1 exit1 exit0 end ");
}

TEST_CASE("two tasks on one CPU take turns of a time slice") {
    const Booted run(R"({"fork": [{"compute": 250000}]}, {"compute": 250000})",
                     {.cpu_mask = 1, .time_slice = microseconds(100)});
    CHECK(run.seen.visits == "0@0 1@0 0@0 1@0 0@0 1@0 ");
}

TEST_CASE("a task migrates to the next CPU that its mask allows") {
    const Booted run(R"({"compute": 350000})", {.cpu_mask = 0b1011, .migrate_every = microseconds(100)});
    CHECK(run.seen.visits == "0@0 0@1 0@3 0@0 ");
    CHECK(run.machine.records.migrations == 3);
}

TEST_CASE("each job has its sessions from begin to end") {
    const Booted run(fork_and_wait, {}, {.count = 2});
    CHECK(run.seen.story == "begin fork1 exit1 exit0 end begin fork1 exit1 exit0 end ");
    CHECK(run.system->share_done() == Approx(1));
}

TEST_CASE("a workload starts over until its time is up, with new IDs for its children") {
    // A round takes a little over 100 us.
    const Booted run(fork_and_wait, {}, {.duration = microseconds(250)});
    REQUIRE(run.seen.child_ids.size() == 3);
    CHECK(run.seen.child_ids[1] == run.seen.child_ids[0] + 1);
    CHECK(run.seen.child_ids[2] == run.seen.child_ids[0] + 2);
    CHECK(run.microseconds_taken() == Approx(250).margin(1));
    CHECK(!run.system->result().has_killed);
}

TEST_CASE("the limit kills a sleeper, its session ends, and no other job begins") {
    const Booted run(R"({"sleep": "1 s"})", {}, {.count = 2}, milliseconds(2));
    CHECK(run.seen.story == "begin exit0 end ");
    CHECK(run.system->result().has_killed);
    CHECK(run.system->result().cut_time == milliseconds(2));
    CHECK(!run.system->result().stalemate);
}

TEST_CASE("tasks that all wait for ever are a stalemate, but not while one of them sleeps") {
    const Booted run(R"({"fork": [{"sleep": "3 ms"}, {"wait": 1}]}, {"wait": "all"})");
    const Diagnosis stalemate = run.system->result().stalemate.value();
    CHECK(stalemate.time > milliseconds(3));
    REQUIRE(stalemate.blockages.size() == 2);
    CHECK(stalemate.blockages[0].waits_for == std::vector{stalemate.blockages[1].component});
    CHECK_THAT(stalemate.blockages[1].text, Catch::EndsWith("waits for a child that will never come"));
    CHECK(run.system->result().has_killed);
}

}  // namespace
}  // namespace tracefab::test
