// The shell around the simplest of protocols, with an output that is no bus.
#include "tracefab/base/encoder_shell.hpp"

#include <numeric>

#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "models/support/report_listener.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Takes a beat on every edge.
struct Tape {
    Tape(const char* /*name*/, Clocked& /*owner*/) {}

    static bool can_send() { return true; }
    static bool waiting() { return false; }
    void send(const Beat& beat) { bytes.insert(bytes.end(), beat.bytes().begin(), beat.bytes().end()); }
    static bool has_request() { return false; }
    static bool take_sync_request() { return false; }
    static bool flush_requested() { return false; }
    static void acknowledge_flush() {}

    std::vector<std::uint8_t> bytes;
};

/// Numbers the instructions, with a byte for each. A byte leaves on each edge, and the FIFO holds eight.
class Numberer final : public EncoderShell<Numberer, std::uint64_t, Tape> {
public:
    static constexpr std::uint8_t overflow_mark = 0xFF;

    Numberer(const sc_core::sc_module_name& name, ClockDomain& clock) : EncoderShell(name, clock, 8, &count_) {}

    bool retire(const Block& block, Clocked& /*cpu*/) override {
        if (is_full()) {
            begin_overflow();
        } else {
            retire_routine(block, {});
            after_generating();
        }
        return true;
    }
    std::size_t accept_plan(std::span<const PlannedBlock> plan, Planner& cpu) override {
        return may_plan() ? begin_plan(plan, cpu) : 0;
    }

    void trap(const Trap& /*trap*/, Address /*handler*/) override {}
    void change_context(const Context& /*context*/) override {}
    void set_timestamp_source(const TimestampSource& /*source*/) override {}
    bool is_enabled() const override { return true; }
    std::uint64_t dropped_instructions() const override { return 0; }
    std::uint64_t position() const override { return count_; }

private:
    friend EncoderShell;

    std::uint64_t traced() const { return count_; }
    static ProtocolCounts protocol_counts() { return {}; }
    static bool is_routine(const Block& /*block*/, Cycle /*cycle*/) { return true; }
    void retire_routine(const Block& block, Cycle /*cycle*/) {
        for (std::uint32_t index = 0; index < block.count; ++index) {
            packets().bytes.tail().push_back(static_cast<std::uint8_t>(count_++));
        }
    }
    static std::uint32_t least_beat() { return 1; }
    bool has_beat() const { return level() != 0; }
    Beat pop_beat() { return pop_bytes(1); }
    static void request_sync() {}
    static bool flush(Cycle /*cycle*/) { return true; }
    void recover(Cycle /*cycle*/) {
        packets().bytes.tail().push_back(overflow_mark);
        admit_all();
    }

    std::uint64_t count_ = 0;
};

struct SleepingCpu final : Planner {
    void end_plan(std::size_t blocks) override { kept_blocks = blocks; }
    void catch_up() override {}

    std::size_t kept_blocks = 0;
};

std::vector<std::uint8_t> numbers_below(std::size_t end) {
    std::vector<std::uint8_t> numbers(end);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

TEST_CASE("a plan's bytes leave from the edge after their block, and those of blocks that never retire are undone") {
    Bench bench(GENERATE(each_pace()));
    Numberer encoder("encoder", bench.clock);
    SleepingCpu cpu;
    const Block block{.count = 3};
    const std::vector<PlannedBlock> plan{{&block, Cycle{10}, 3}, {&block, Cycle{20}, 6}, {&block, Cycle{30}, 9}};
    bench.run_to(Cycle{5});
    REQUIRE(encoder.accept_plan(plan, cpu) == 3);
    bench.run_to(Cycle{10});
    CHECK(encoder.out.bytes.empty());
    bench.run_to(Cycle{21});
    CHECK(encoder.out.bytes == numbers_below(4));
    CHECK(encoder.traced_instructions() == 6);
    CHECK(cpu.kept_blocks == 2);
    bench.run_to(Cycle{50});
    CHECK(encoder.out.bytes == numbers_below(6));
}

TEST_CASE("an encoder recovers from an overflow once its FIFO is empty, and warns only of the first") {
    Bench bench(GENERATE(each_pace()));
    Numberer encoder("encoder", bench.clock);
    ReportListener listener;
    const auto overflow_on = [&](Cycle edge) {
        bench.run_to(edge);
        encoder.retire({.count = 8}, encoder);
        encoder.retire({.count = 1}, encoder);
    };
    overflow_on(Cycle{5});
    bench.run_to(Cycle{12});
    CHECK(encoder.state_name() == std::string("overflowed"));
    bench.run_to(Cycle{14});
    CHECK(encoder.out.bytes == std::vector<std::uint8_t>{0, 1, 2, 3, 4, 5, 6, 7, Numberer::overflow_mark});
    overflow_on(Cycle{20});
    CHECK(encoder.overflows() == 2);
    CHECK(listener.heard() ==
          std::vector<std::string>{"warning tracefab/overflow: encoder at 5000 ps: its FIFO has overflowed"});
}

}  // namespace
}  // namespace tracefab::test
