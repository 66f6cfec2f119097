#include "tracefab/links/replicator.hpp"

#include "models/links/link_bench.hpp"

namespace tracefab::test {
namespace {

struct ReplicatorBench : Bench {
    explicit ReplicatorBench(const SchedulerParams& pace = {}, bool connect_right = true) : Bench(pace) {
        source.out.bind(replicator.in);
        replicator.output(0).bind(left.in);
        if (connect_right) {
            replicator.output(1).bind(right.in);
        }
        for (Component* component : std::array<Component*, 4>{&source, &replicator, &left, &right}) {
            component->attach(ledger);
        }
        unlock(*replicator.registers());
    }

    void filter(unsigned output, std::uint32_t groups) {
        write_register(*replicator.registers(), replicator::idfilter[output], groups);
    }

    Ledger ledger;
    ScriptedSource source{"source", clock};
    Replicator replicator{"replicator", {}, clock};
    RecordingSink left{"left", clock};
    RecordingSink right{"right", clock};
};

bool never_ready(Cycle /*cycle*/) {
    return false;
}

TEST_CASE("a replicator feeds both outputs at full speed, and the second delivery is a repeat") {
    ReplicatorBench bench(GENERATE(each_pace()));
    bench.source.queue(some_id, 6, 4, Cycle{10});
    bench.run_to(Cycle{50});
    CHECK(bench.left.cycles() == edges(12, 6));
    CHECK(bench.right.cycles() == edges(12, 6));
    CHECK(bench.right.bytes_of(some_id) == pattern_bytes(some_id, 24));
    CHECK(bench.ledger.audit().delivered == 24);
    CHECK(bench.ledger.audit().repeated == 24);
}

TEST_CASE("a replicator's slower output sets the pace") {
    const std::uint64_t period = GENERATE(2U, 3U, 10U);
    ReplicatorBench bench(GENERATE(each_pace()));
    bench.right.ready = [period](Cycle cycle) { return cycle.count() >= 30 && cycle.count() % period == 0; };
    bench.source.queue(some_id, 8, 4, Cycle{10});
    bench.run_to(Cycle{200});
    CHECK(bench.right.cycles() == edges(30, 8, period));
    // Two beats fill the slow input, and the fast one takes the third. After that, the slow one takes a beat, the
    // replicator refills it an edge later, offers the next on the edge after, and the fast one has it on the third.
    std::vector<Cycle> fast = edges(30 + 3, 5, period);
    fast.insert(fast.begin(), {Cycle{12}, Cycle{13}, Cycle{14}});
    CHECK(bench.left.cycles() == fast);
    CHECK(counter(bench.replicator, "out0_stall_cycles") == 0);
    CHECK(counter(bench.replicator, "out1_stall_cycles") == (31 - 13) + 5 * (period - 1));
}

TEST_CASE("each bit of a replicator's filter drops sixteen IDs") {
    const unsigned group = GENERATE(range(0U, 8U));
    ReplicatorBench bench;
    bench.filter(1, 1U << group);
    for (std::uint8_t id = 0; id < 128; ++id) {
        bench.source.queue(TraceId{id}, 1);
    }
    bench.run_to(Cycle{200});
    CHECK(bench.left.arrivals.size() == 128);
    for (std::uint8_t id = 0; id < 128; ++id) {
        CHECK(bench.right.bytes_of(TraceId{id}).empty() == (id / 16U == group));
    }
    CHECK(bench.ledger.audit().total_lost() == 0);
}

TEST_CASE("a replicator loses what no output takes") {
    const bool connect_right = GENERATE(true, false);
    ReplicatorBench bench({}, connect_right);
    bench.filter(0, 0xFF);
    bench.filter(1, connect_right ? 0xFF : 0);
    bench.source.queue(some_id, 6, 4, Cycle{10});
    bench.run_to(Cycle{50});
    CHECK(bench.source.sent_at == edges(10, 6));
    CHECK(bench.ledger.audit().lost_to(Loss::Filtered) == 24);
    CHECK(counter(bench.replicator, "filtered_bytes") == 24);
}

TEST_CASE("filtering a stuck output frees the replicator's other, with no loss or repeat") {
    ReplicatorBench bench(GENERATE(each_pace()));
    bench.right.ready = never_ready;
    bench.source.queue(some_id, 6);
    bench.run_to(Cycle{50});
    CHECK(bench.ledger.audit().delivered == 12);
    bench.filter(1, 0xFF);
    bench.run_to(Cycle{100});
    CHECK(bench.left.bytes_of(some_id) == pattern_bytes(some_id, 24));
    CHECK(bench.ledger.audit().total_lost() == 0);
    CHECK(counter(bench.replicator, "filtered_bytes") == 0);
}

TEST_CASE("a replicator answers a flush to the output that asked") {
    ReplicatorBench bench(GENERATE(each_pace()));
    bench.run_to(Cycle{5});
    bench.right.flush();
    SECTION("alone") {
        bench.run_to(Cycle{50});
        CHECK(bench.source.flush_seen_at == edges(7, 1));
    }
    SECTION("with one flush for two that ask together") {
        bench.left.flush();
        bench.run_to(Cycle{50});
        CHECK(bench.source.flush_seen_at == edges(7, 1));
        CHECK(bench.left.flushed_at == edges(9, 1));
    }
    SECTION("with a second flush for one that asks later") {
        bench.source.queue(some_id, 3, 4, Cycle{8});
        bench.run_to(Cycle{7});
        bench.left.flush();
        bench.run_to(Cycle{50});
        CHECK(bench.source.flush_seen_at == std::vector{Cycle{7}, Cycle{9}});
        CHECK(bench.left.flushed_at == edges(8 + 2 + 2, 1));
    }
    CHECK(bench.right.flushed_at == edges(9, 1));
}

TEST_CASE("a replicator merges the sync requests of its outputs") {
    ReplicatorBench bench(GENERATE(each_pace()));
    bench.run_to(Cycle{5});
    bench.left.in.request_sync();
    bench.right.in.request_sync();
    bench.run_to(Cycle{10});
    bench.right.in.request_sync();
    bench.run_to(Cycle{15});
    bench.left.in.request_sync();
    bench.run_to(Cycle{20});
    CHECK(bench.source.sync_seen_at == edges(7, 3, 5));
}

}  // namespace
}  // namespace tracefab::test
