// The shell around the simplest of protocols.
#include "tracefab/base/encoder_shell.hpp"

#include <numeric>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "models/support/report_listener.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Numbers the instructions, with a byte for each. A byte leaves on each edge, and the FIFO holds eight.
class Numberer final : public EncoderShell<Numberer, std::uint64_t> {
public:
    static constexpr std::uint8_t overflow_mark = 0xFF;

    Numberer(const sc_core::sc_module_name& name, ClockDomain& clock) : EncoderShell(name, clock, 8, &count_) {}

    bool retire(const Block& block, Clocked& /*cpu*/) override {
        if (is_full()) {
            begin_overflow();
        } else {
            number(block);
            after_generating();
        }
        return true;
    }
    Planned accept_plan(const Plan& plan, Planner& cpu) override {
        return may_plan() ? begin_plan(plan, cpu) : Planned{};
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
    Planned encode_ahead(const Plan& plan, Arrivals& arrivals) {
        return encode_each(plan, arrivals, [&](const Block& block, Cycle /*cycle*/) { number(block); });
    }
    void number(const Block& block) {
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
    void end_plan(const Planned& retired) override { kept_blocks = retired.blocks; }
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
    RecordingSink sink("sink", bench.clock);
    encoder.out.bind(sink.in);
    SleepingCpu cpu;
    // Three blocks, which retire on the edges 10, 20 and 30.
    const CpuEvent block = Block{.count = 3};
    const std::array<EventRun::Number, 3> order{};
    const Plan plan({.distinct = &block, .order = order}, Pacing(300), Cycle{5}, Cycle{100});
    bench.run_to(Cycle{5});
    REQUIRE(encoder.accept_plan(plan, cpu).blocks == 3);
    bench.run_to(Cycle{21});
    CHECK(encoder.traced_instructions() == 6);
    CHECK(cpu.kept_blocks == 2);
    bench.run_to(Cycle{50});
    CHECK(sink.bytes_of({}) == numbers_below(6));
    // The sink takes each on the edge after it has left.
    CHECK(sink.cycles() == std::vector{Cycle{12}, Cycle{13}, Cycle{14}, Cycle{22}, Cycle{23}, Cycle{24}});
}

TEST_CASE("an encoder recovers from an overflow once its FIFO is empty, and warns only of the first") {
    Bench bench(GENERATE(each_pace()));
    Numberer encoder("encoder", bench.clock);
    RecordingSink sink("sink", bench.clock);
    encoder.out.bind(sink.in);
    ReportListener listener;
    const auto overflow_on = [&](Cycle edge) {
        bench.run_to(edge);
        encoder.retire({.count = 8}, encoder);
        encoder.retire({.count = 1}, encoder);
    };
    overflow_on(Cycle{5});
    bench.run_to(Cycle{12});
    CHECK(encoder.state_name() == std::string("overflowed"));
    bench.run_to(Cycle{15});
    CHECK(sink.bytes_of({}) == std::vector<std::uint8_t>{0, 1, 2, 3, 4, 5, 6, 7, Numberer::overflow_mark});
    overflow_on(Cycle{20});
    CHECK(encoder.overflows() == 2);
    CHECK(listener.heard() ==
          std::vector<std::string>{"warning tracefab/overflow: encoder at 5000 ps: its FIFO has overflowed"});
}

}  // namespace
}  // namespace tracefab::test
