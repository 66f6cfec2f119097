#include "models/links/link_bench.hpp"
#include "tracefab/links/async_bridge.hpp"
#include "tracefab/links/resizer.hpp"
#include "tracefab/links/sync_bridge.hpp"

namespace tracefab::test {
namespace {

template <class Bridge, class Params>
struct OneClockBench : Bench {
    OneClockBench(const Params& params, const SchedulerParams& pace) : Bench(pace), bridge("bridge", params, clock) {
        source.out.bind(bridge.in);
        bridge.out.bind(sink.in);
    }

    std::vector<std::uint32_t> sizes() const {
        std::vector<std::uint32_t> all;
        for (const RecordingSink::Arrival& arrival : sink.arrivals) {
            all.push_back(arrival.beat.size());
        }
        return all;
    }

    ScriptedSource source{"source", clock};
    Bridge bridge;
    RecordingSink sink{"sink", clock};
};

using SyncBench = OneClockBench<SyncBridge, SyncBridgeParams>;
using ResizerBench = OneClockBench<Resizer, ResizerParams>;
using Sizes = std::vector<std::uint32_t>;

struct AsyncBench : Bench {
    AsyncBench(const AsyncBridgeParams& params, Time input_period, Time output_period, const SchedulerParams& pace)
        : Bench(pace),
          input_clock(scheduler, input_period),
          output_clock(scheduler, output_period),
          bridge("bridge", params, input_clock, output_clock) {
        source.out.bind(bridge.in);
        bridge.out.bind(sink.in);
    }

    ClockDomain input_clock;
    ClockDomain output_clock;
    ScriptedSource source{"source", input_clock};
    AsyncBridge bridge;
    RecordingSink sink{"sink", output_clock};
};

TEST_CASE("each stage of a synchronous bridge delays beats and requests by a cycle") {
    const unsigned stages = GENERATE(1U, 2U, 5U);
    SyncBench bench({.stages = stages}, GENERATE(each_pace()));
    bench.source.queue(some_id, 20, 4, Cycle{30});
    bench.run_to(Cycle{5});
    bench.sink.flush();
    bench.sink.in.request_sync();
    bench.run_to(Cycle{100});
    CHECK(bench.sink.cycles() == edges(31 + stages, 20));
    CHECK(bench.source.sync_seen_at == edges(6 + stages, 1));
    CHECK(bench.sink.flushed_at == edges(7 + 2 * stages, 1));
}

TEST_CASE("a stalled synchronous bridge holds two beats a stage, and empties before it acknowledges") {
    const unsigned stages = GENERATE(1U, 2U, 5U);
    SyncBench bench({.stages = stages}, GENERATE(each_pace()));
    bench.sink.ready = [](Cycle cycle) { return cycle >= Cycle{60}; };
    bench.source.queue(some_id, 20);
    bench.run_to(Cycle{40});
    CHECK(bench.source.sent_at.size() == 2 * stages + 2);
    bench.sink.flush();
    bench.run_to(Cycle{100});
    CHECK(bench.sink.cycles() == edges(60, 20));
    CHECK(bench.sink.flushed_at == edges(79, 1));
}

TEST_CASE("a bridge of three stages moves beats as three bridges of one do") {
    SyncBench bench({.stages = 3}, {});
    ScriptedSource source("chain_source", bench.clock);
    SyncBridge first("first", {}, bench.clock);
    SyncBridge second("second", {}, bench.clock);
    SyncBridge third("third", {}, bench.clock);
    RecordingSink sink("chain_sink", bench.clock);
    source.out.bind(first.in);
    first.out.bind(second.in);
    second.out.bind(third.in);
    third.out.bind(sink.in);
    bench.sink.ready = sink.ready = ready_at_random(1, GENERATE(30U, 60U, 90U));
    for (unsigned burst = 0; burst < 40; ++burst) {
        source.queue(some_id, burst % 19, 4, Cycle{burst} * 20);
        bench.source.queue(some_id, burst % 19, 4, Cycle{burst} * 20);
    }
    bench.run_to(Cycle{3000});
    REQUIRE(source.done());
    CHECK(bench.source.sent_at == source.sent_at);
    CHECK(bench.sink.cycles() == sink.cycles());
}

TEST_CASE("an asynchronous bridge moves each beat on the first edge that its synchronizers allow") {
    const std::uint64_t input_period = GENERATE(1000U, 1009U, 2503U);
    const std::uint64_t output_period = GENERATE(1000U, 1471U);
    const unsigned depth = GENERATE(1U, 3U, 8U);
    const unsigned stages = GENERATE(0U, 2U);
    AsyncBench bench({.depth = depth, .synchronizer_stages = stages}, Time{input_period}, Time{output_period},
                     GENERATE(each_pace()));
    bench.source.queue(some_id, 40, 4, Cycle{10});
    bench.run_to(microseconds(1));

    std::vector<std::uint64_t> read;
    std::vector<Cycle> expected;
    std::uint64_t written = 10;
    for (unsigned beat = 0; beat < 40; ++beat) {
        const std::uint64_t room = beat < depth ? 0 : read[beat - depth] * output_period / input_period + 1 + stages;
        written = std::max(written + 1, room);
        read.push_back(std::max(written * input_period / output_period + 1 + stages, beat == 0 ? 0 : read.back() + 1));
        expected.emplace_back(read.back() + 1);
    }
    CHECK(bench.sink.cycles() == expected);
    CHECK(bench.sink.bytes_of(some_id) == pattern_bytes(some_id, 160));
}

TEST_CASE("the default asynchronous bridge keeps the slower clock busy") {
    const std::uint64_t other_period = GENERATE(301U, 997U, 1000U);
    const bool slow_input = GENERATE(true, false);
    AsyncBench bench({}, Time{slow_input ? 1000 : other_period}, Time{slow_input ? other_period : 1000}, {});
    bench.source.queue(some_id, 500);
    bench.run_to(microseconds(1));
    const std::vector<Cycle> slow = slow_input ? bench.source.sent_at : bench.sink.cycles();
    CHECK(slow == edges(slow.at(0).count(), 500));
}

TEST_CASE("requests cross an asynchronous bridge through its synchronizers") {
    AsyncBench bench({}, Time{700}, Time{1100}, GENERATE(each_pace()));
    bench.run_to(Time{5500});
    bench.sink.flush();
    bench.sink.in.request_sync();
    bench.run_to(nanoseconds(100));
    const std::uint64_t at_source = 6 * 1100 / 700 + 3 + 1;
    CHECK(bench.source.flush_seen_at == edges(at_source, 1));
    CHECK(bench.source.sync_seen_at == edges(at_source, 1));
    CHECK(bench.sink.flushed_at == edges((at_source + 1) * 700 / 1100 + 3 + 1, 1));
}

TEST_CASE("an asynchronous bridge empties before it acknowledges") {
    AsyncBench bench({}, Time{700}, Time{1100}, GENERATE(each_pace()));
    bench.sink.ready = [](Cycle cycle) { return cycle >= Cycle{60}; };
    bench.source.queue(some_id, 7);
    bench.run_to(nanoseconds(20));
    bench.sink.flush();
    bench.run_to(nanoseconds(100));
    CHECK(bench.sink.flushed_at == edges(66, 1));
}

TEST_CASE("an upsizer sends each word a cycle after its last part") {
    const unsigned ratio = GENERATE(1U, 2U, 4U);
    ResizerBench bench({.out_width = 32 * ratio}, GENERATE(each_pace()));
    bench.source.queue(some_id, 5 * ratio, 4, Cycle{10});
    bench.run_to(Cycle{100});
    CHECK(bench.source.sent_at == edges(10, 5ULL * ratio));
    CHECK(bench.sink.cycles() == edges(11 + ratio, 5, ratio));
    CHECK(bench.sink.bytes_of(some_id) == pattern_bytes(some_id, 20ULL * ratio));
}

TEST_CASE("an upsizer sends a partial word") {
    ResizerBench bench({.out_width = 128}, GENERATE(each_pace()));
    bench.source.queue(some_id, 2, 4, Cycle{10});
    SECTION("after a partial beat") {
        bench.source.queue(some_id, 2, 3);
        bench.run_to(Cycle{50});
        CHECK(bench.sizes() == Sizes{11, 3});
        CHECK(bench.sink.cycles() == edges(14, 2));
    }
    SECTION("when the ID changes, without stalling its input") {
        bench.source.queue(TraceId{0x20}, 4);
        bench.run_to(Cycle{50});
        CHECK(bench.sizes() == Sizes{8, 16});
        CHECK(bench.sink.cycles() == std::vector{Cycle{14}, Cycle{17}});
    }
    SECTION("on a flush, and no sooner") {
        bench.run_to(Cycle{50});
        bench.sink.flush();
        bench.sink.in.request_sync();
        bench.run_to(Cycle{60});
        CHECK(bench.sizes() == Sizes{8});
        CHECK(bench.sink.cycles() == edges(54, 1));
        CHECK(bench.sink.flushed_at == edges(54, 1));
        CHECK(bench.source.sync_seen_at == edges(52, 1));
    }
}

TEST_CASE("an upsizer with a max_wait sends a part of a word that long after its last beat") {
    const SchedulerParams pace = GENERATE(each_pace());
    ResizerBench bench({.out_width = 128, .max_wait = nanoseconds(20)}, pace);
    const std::uint64_t wait = bench.clock.cycles_in(nanoseconds(20)).count();
    // The second beat is just in time, and the third is not.
    for (const std::uint64_t sent : {std::uint64_t{10}, 10 + wait, 11 + 2 * wait}) {
        bench.source.queue(some_id, 1, 4, Cycle{sent});
    }
    bench.run_to(Cycle{20 + 4 * wait});
    CHECK(bench.sizes() == Sizes{8, 4});
    CHECK(bench.sink.cycles() == edges(12 + 2 * wait, 2, wait + 1));
}

TEST_CASE("a downsizer takes a cycle for each occupied narrow word") {
    ResizerBench bench({.in_width = 128}, GENERATE(each_pace()));
    bench.source.queue(some_id, 1, 16, Cycle{10});
    bench.source.queue(some_id, 1, 1);
    bench.source.queue(some_id, 1, 9);
    bench.run_to(Cycle{10});
    bench.sink.flush();
    bench.run_to(Cycle{50});
    CHECK(bench.sizes() == Sizes{4, 4, 4, 4, 1, 4, 4, 1});
    CHECK(bench.sink.cycles() == edges(12, 8));
    CHECK(bench.sink.flushed_at == edges(19, 1));
    CHECK(bench.sink.bytes_of(some_id) == pattern_bytes(some_id, 26));
}

}  // namespace
}  // namespace tracefab::test
