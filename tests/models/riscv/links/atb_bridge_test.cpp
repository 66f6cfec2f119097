#include "tracefab/riscv/atb_bridge.hpp"

#include "models/riscv/links/message_bench.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t with_some_id = 0x1000;

struct BridgeBench : MessageBench {
    explicit BridgeBench(const SchedulerParams& pace, std::uint32_t control = is_enabled | with_some_id)
        : MessageBench(pace) {
        source.out.bind(bridge.in);
        bridge.out.bind(sink.in);
        begin({&source, &bridge, &sink});
        write(bridge, 0, control);
    }

    MessageSource source{"source", clock};
    RvAtbBridge bridge{"bridge", {}, clock};
    RecordingSink sink{"sink", clock};
};

using Sizes = std::vector<std::uint32_t>;

TEST_CASE("a bridge's registers hold what the specification allows") {
    BridgeBench bench({}, 0);
    CHECK(BridgeBench::read(bench.bridge, 0) == is_empty);
    CHECK(BridgeBench::read(bench.bridge, 4) == 0xE01);
    BridgeBench::write(bench.bridge, 0, 0xFFFF'FFFE);
    CHECK(BridgeBench::read(bench.bridge, 0) == is_empty);
    BridgeBench::write(bench.bridge, 0, 0xFFFF'FFFF);
    CHECK(BridgeBench::read(bench.bridge, 0) == 0x7F0B);
}

TEST_CASE("a bridge packs messages into full beats, and sends the rest on a flush") {
    BridgeBench bench(GENERATE(each_pace()));
    bench.source.queue(message(1, 3));
    bench.source.queue(message(2, 11));
    bench.run_to(Cycle{20});
    // The source sends on edges 1 to 3. The second beat fills the first word, and each hop takes an edge.
    CHECK(bench.sink.cycles() == edges(4, 3));
    CHECK(BridgeBench::read(bench.bridge, 0) == (is_enabled | with_some_id));

    bench.source.queue(message(3, 4));
    bench.sink.flush();
    bench.run_to(Cycle{40});
    CHECK(beat_sizes(bench.sink) == Sizes{4, 4, 4, 4, 2});
    CHECK(bench.sink.bytes_of(some_id) == bench.source.queued);
    CHECK(bench.sink.flushed_at == std::vector{bench.sink.cycles().back()});
    CHECK(BridgeBench::read(bench.bridge, 0) == (is_enabled | with_some_id | is_empty));
    CHECK(bench.ledger.audit().delivered == 18);
}

TEST_CASE("a bridge keeps its ATB busy, and passes on back-pressure and sync requests") {
    BridgeBench bench(GENERATE(each_pace()));
    bench.sink.ready = [](Cycle cycle) { return cycle >= Cycle{100}; };
    bench.source.queue_many(100, 8);
    bench.sink.in.request_sync();
    bench.run_to(Cycle{99});
    // Two beats of 4 bytes in the sink's slice, the FIFO, and two of 8 in the bridge's slice.
    CHECK(counter(bench.source, "out_bytes") == 8 + 64 + 16);
    CHECK(bench.source.sync_seen_at == std::vector{Cycle{2}});
    bench.run_to(Cycle{400});
    CHECK(bench.sink.cycles() == edges(100, 200));
    CHECK(bench.sink.bytes_of(some_id) == bench.source.queued);
}

TEST_CASE("clearing a bridge's Enable flushes it under the ID that it was enabled with") {
    BridgeBench bench(GENERATE(each_pace()));
    bench.source.queue_many(10, 7);
    BridgeBench::write(bench.bridge, 0, is_active);
    CHECK(BridgeBench::read(bench.bridge, 0) == is_active);
    bench.run_to(Cycle{50});
    CHECK(BridgeBench::read(bench.bridge, 0) == (is_active | is_empty));
    CHECK(bench.sink.bytes_of(some_id) == bench.source.queued);
    CHECK(bench.misuses().empty());
}

TEST_CASE("a disabled bridge drops whole messages and answers flushes itself") {
    BridgeBench bench(GENERATE(each_pace()), is_active);
    bench.source.answers_flush = false;
    bench.source.queue(message(1, 20), Cycle{1}, Cycle{10});
    bench.source.queue(message(2, 8));
    bench.sink.flush();
    bench.run_to(Cycle{5});
    CHECK(bench.sink.flushed_at == std::vector{Cycle{2}});
    BridgeBench::write(bench.bridge, 0, is_enabled | with_some_id);
    bench.run_to(Cycle{50});
    CHECK(bench.sink.bytes_of(some_id) == message(2, 8));
    CHECK(bench.lost(Loss::PortClosed) == 20);
}

TEST_CASE("a bridge names a change of ID while enabled, and a reset that loses trace") {
    BridgeBench bench(GENERATE(each_pace()));
    bench.source.queue(message(1, 7));
    BridgeBench::write(bench.bridge, 0, is_enabled | 0x2000);
    bench.run_to(Cycle{10});
    BridgeBench::write(bench.bridge, 0, 0);
    CHECK(bench.sink.bytes_of(some_id).size() == 4);
    CHECK(bench.lost(Loss::DisabledEarly) == 3);
    CHECK(bench.misuses() ==
          Texts{"programmed_while_running trAtbBridgeControl", "disabled_without_flush trAtbBridgeControl"});
}

}  // namespace
}  // namespace tracefab::test
