// Sequences that QEMU makes too seldom for a program to provoke them.
#include "workload/capture/flow_recorder.hpp"

#include "host/lists.hpp"
#include "src/workload/capture/captured.hpp"
#include "support/catch.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::test {
namespace {

/// Cuts the task in the first instruction at `last`.
template <class Steps>
Replayed record_flow(Steps steps, Address last) {
    const ScratchDir scratch;
    RecordingWriter writer(scratch / "a.tfr");
    std::uint64_t allowance = 1000;
    FlowRecorder flow(aarch64::isa, writer.add_task({.id = TaskId{1}, .isa = &aarch64::isa}), allowance);
    steps(flow);
    flow.enter({last, 1});
    flow.cut();
    writer.finish(true);
    return replay_all(scratch / "a.tfr");
}

TEST_CASE("an ID that comes to stand for other code gives that code's blocks") {
    const auto loop_of = [](std::uint32_t count) {
        return std::vector<Stretch>{
            {.start = Address{0x100}, .count = count, .last = {.branch = BranchKind::Jump, .target = Address{0x100}}}};
    };
    const Replayed run = record_flow(
        [&](FlowRecorder& flow) {
            const std::vector<std::uint32_t> ids(5, 0);
            CHECK(flow.enter_each(ids, loop_of(2)) == 5);
            flow.forget_ids();
            CHECK(flow.enter_each(ids, loop_of(3)) == 5);
        },
        Address{0x100});
    CHECK(list_of(run.blocks, &Block::count) == std::vector<std::uint32_t>{2, 2, 2, 2, 2, 3, 3, 3, 3, 3});
}

TEST_CASE("an instruction that QEMU abandons and tries again retires once") {
    const Replayed run = record_flow(
        [](FlowRecorder& flow) {
            flow.enter({Address{0x100}, 5});
            flow.stop_early(2);
            flow.enter({Address{0x108}, 1});
            flow.enter({Address{0x10C}, 2});
        },
        Address{0x114});
    CHECK(bool{run.blocks == std::vector{Block{.start = Address{0x100}, .next = Address{0x114}, .count = 5}}});
    CHECK(run.traps.empty());
}

TEST_CASE("a signal at a page boundary is an interrupt after the page's last instruction") {
    const Replayed run = record_flow([](FlowRecorder& flow) { flow.enter({Address{0xFF8}, 2}); }, Address{0x5000});
    CHECK(run.addresses.size() == 2);
    CHECK(run.traps.at(0).trap == Trap{TrapKind::Interrupt, Address{0x1000}});
}

TEST_CASE("a handler that is not for a fault shows that the instruction before it retired") {
    const bool follows_no_fault = GENERATE(false, true);
    const Replayed run = record_flow(
        [follows_no_fault](FlowRecorder& flow) {
            flow.enter({Address{0x100}, 2});
            flow.enter({.start = Address{0x4FFC}, .count = 1, .follows_no_fault = follows_no_fault});
        },
        Address{0x5000});
    CHECK(run.traps.at(0).trap ==
          (follows_no_fault ? Trap{TrapKind::Interrupt, Address{0x108}} : Trap{TrapKind::Undefined, Address{0x104}}));
}

}  // namespace
}  // namespace tracefab::test
