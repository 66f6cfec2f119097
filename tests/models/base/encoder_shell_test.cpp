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
template <class Output>
class NumbererTo final : public EncoderShell<NumbererTo<Output>, std::uint64_t, Output> {
    using Shell = EncoderShell<NumbererTo, std::uint64_t, Output>;

public:
    static constexpr std::uint8_t overflow_mark = 0xFF;

    NumbererTo(const sc_core::sc_module_name& name, ClockDomain& clock) : Shell(name, clock, 8, &count_) {}

    bool retire(const Block& block, Clocked& /*cpu*/) override {
        if (this->is_full()) {
            this->begin_overflow();
        } else {
            number(block);
            this->after_generating();
        }
        return true;
    }
    Planned accept_plan(const Plan& plan, Planner& cpu) override {
        return this->may_plan() ? this->begin_plan(plan, cpu) : Planned{};
    }

    void trap(const Trap& /*trap*/, Address /*handler*/) override {}
    void change_context(const Context& /*context*/) override {}
    void set_timestamp_source(const TimestampSource& /*source*/) override {}
    bool is_enabled() const override { return true; }
    std::uint64_t dropped_instructions() const override { return 0; }
    std::uint64_t position() const override { return count_; }

private:
    friend Shell;

    std::uint64_t traced() const { return count_; }
    static ProtocolCounts protocol_counts() { return {}; }
    Planned encode_ahead(const Plan& plan, Arrivals& arrivals) {
        return this->encode_each(plan, arrivals, [&](const Block& block, Cycle /*cycle*/) { number(block); });
    }
    void number(const Block& block) {
        for (std::uint32_t index = 0; index < block.count; ++index) {
            this->packets().bytes.tail().push_back(static_cast<std::uint8_t>(count_++));
        }
    }
    static std::uint32_t least_beat() { return 1; }
    bool has_beat() const { return this->level() != 0; }
    Beat pop_beat() { return this->pop_bytes(1); }
    static void request_sync() {}
    static bool flush(Cycle /*cycle*/) { return true; }
    void recover(Cycle /*cycle*/) {
        this->packets().bytes.tail().push_back(overflow_mark);
        this->admit_all();
    }

    std::uint64_t count_ = 0;
};
using Numberer = NumbererTo<AtbOutput>;

/// An output that is no ATB: it keeps each byte, with the edge that sent it.
struct ByteStore {
    ByteStore(const char* /*name*/, Clocked& encoder) : owner(encoder) {}

    static bool can_send() { return true; }
    static bool waiting() { return false; }
    void send(const Beat& beat) {
        bytes.push_back(beat.data[0]);
        edges.push_back(owner.clock().cycle());
    }
    static bool take_sync_request() { return false; }
    static bool flush_requested() { return false; }
    static void acknowledge_flush() {}

    Clocked& owner;
    std::vector<std::uint8_t> bytes;
    std::vector<Cycle> edges;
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

TEST_CASE("an output that is no ATB gets a beat on each edge, and its encoder takes no plans") {
    Bench bench(GENERATE(each_pace()));
    NumbererTo<ByteStore> encoder("encoder", bench.clock);
    SleepingCpu cpu;
    const CpuEvent block = Block{.count = 3};
    const std::array<EventRun::Number, 1> order{};
    bench.run_to(Cycle{5});
    CHECK(encoder.accept_plan({{.distinct = &block, .order = order}, Pacing(300), Cycle{5}, Cycle{100}}, cpu).blocks ==
          0);
    encoder.retire({.count = 3}, encoder);
    bench.run_to(Cycle{20});
    CHECK(encoder.out.bytes == numbers_below(3));
    CHECK(encoder.out.edges == std::vector{Cycle{6}, Cycle{7}, Cycle{8}});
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
