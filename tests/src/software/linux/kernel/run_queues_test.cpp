#include "software/linux/kernel/run_queues.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a task goes to the first of the CPUs with the fewest tasks, counting round from where it is told") {
    os::RunQueues queues(3);
    std::deque<os::Task> tasks;
    std::vector<std::uint32_t> chosen;
    for (const std::uint64_t from : {1, 1, 1, 2, 5, 0}) {
        chosen.push_back(raw(queues.place(tasks.emplace_back(), from)));
    }
    CHECK(chosen == std::vector<std::uint32_t>{1, 2, 0, 2, 0, 1});
}

TEST_CASE("a CPU counts as busy while it runs a task or switches") {
    os::RunQueues queues(3);
    std::deque<os::Task> tasks(2);
    queues.take_next(queues.place(tasks[0], 0));
    queues.set_switching(CpuId{1}, true);
    CHECK(queues.place(tasks[1], 0) == CpuId{2});
}

TEST_CASE("pinned tasks queue for their CPU in order, though another is idle") {
    os::RunQueues queues(2);
    std::deque<os::Task> tasks(3);
    for (os::Task& task : tasks) {
        task.affinity = {CpuId{1}};
        CHECK(queues.place(task, 0) == CpuId{1});
    }
    CHECK(queues.take_next(CpuId{0}) == nullptr);
    for (os::Task& task : tasks) {
        CHECK(queues.take_next(CpuId{1}) == &task);
    }
}

TEST_CASE("a CPU with nothing to do takes a task that waits behind another, but not one that is about to run") {
    os::RunQueues queues(2);
    os::Task first;
    os::Task second;
    os::Task third;
    queues.place(first, 0);
    CHECK(queues.take_next(CpuId{1}) == nullptr);
    queues.take_next(CpuId{0});
    queues.take_next(queues.place(second, 0));
    REQUIRE(queues.place(third, 0) == CpuId{0});
    CHECK(queues.take_next(CpuId{1}) == &third);
    CHECK(!queues.has_waiting(CpuId{0}));
}

}  // namespace
}  // namespace tracefab::test
