#include "tracefab/base/bus/atb_checker.hpp"

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "support/catch.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::test {
namespace {

constexpr TraceId checked_id{0x10};

/// The test plays a faulty end by calling the checker's sockets itself.
struct CheckedLink : Bench {
    CheckedLink() {
        source.out.bind(checker.in);
        checker.out.bind(sink.in);
        run_to(Cycle{5});
    }

    void forward(AtbPhase phase, std::uint32_t size = 4, TraceId id = checked_id) {
        Beat beat{.names = {.size = size}, .id = id};
        sc_core::sc_time delay;
        checker.in.get_base_export()->nb_transport_fw(beat, phase, delay);
    }
    void backward(AtbPhase phase) {
        Beat none;
        sc_core::sc_time delay;
        checker.out.get_base_export()->nb_transport_bw(none, phase, delay);
    }
    bool found_only(AtbFault fault) const {
        return checker.violations() == std::vector<AtbViolation>{{scheduler.now(), fault}};
    }

    ScriptedSource source{"source", clock};
    AtbChecker checker{"checker", clock};
    RecordingSink sink{"sink", clock};
};

TEST_CASE("a checker delays nothing and has no quarrel with correct ends") {
    CheckedLink link;
    link.sink.ready = [](Cycle cycle) { return cycle >= Cycle{20}; };
    link.source.queue(checked_id, 3, 4, Cycle{10});
    link.source.queue(trigger_id, 1, 1, Cycle{10});
    link.run_to(Cycle{12});
    link.sink.flush();
    link.sink.in.request_sync();
    link.run_to(Cycle{30});
    CHECK(link.sink.cycles() == std::vector{Cycle{20}, Cycle{21}, Cycle{22}, Cycle{23}});
    CHECK(link.sink.flushed_at == std::vector{Cycle{23}});
    CHECK(link.source.sync_seen_at == std::vector{Cycle{13}});
    CHECK(link.checker.violations().empty());
}

TEST_CASE("a checker names a transfer while ready is low, and drops it") {
    CheckedLink link;
    link.sink.ready = [](Cycle cycle) { return cycle >= Cycle{20}; };
    link.source.queue(checked_id, 2);
    // On edge 20 the sink has made room, but ready does not show until 21.
    link.run_to(Cycle{GENERATE(12U, 20U)});
    link.forward(AtbPhase::Transfer);
    CHECK(link.found_only(AtbFault::TransferWhileNotReady));
    link.run_to(Cycle{30});
    CHECK(link.sink.arrivals.size() == 2);
}

TEST_CASE("a checker names a transfer at the wrong time") {
    CheckedLink link;
    link.forward(AtbPhase::Transfer);
    SECTION("the second on an edge") {
        link.forward(AtbPhase::Transfer);
        CHECK(link.found_only(AtbFault::TwoTransfersOnOneEdge));
        CHECK(describe(link.checker.violations().at(0)) == "at 5000 ps: two transfers on one edge");
    }
    SECTION("between edges") {
        link.run_for(Time{1500});
        link.forward(AtbPhase::Transfer);
        CHECK(link.found_only(AtbFault::TransferBetweenEdges));
    }
}

TEST_CASE("a checker names a transfer of the wrong size") {
    CheckedLink link;
    const std::uint32_t size = GENERATE(0U, 5U, 1000U);
    link.forward(AtbPhase::Transfer, size);
    CHECK(link.found_only(size == 0 ? AtbFault::EmptyTransfer : AtbFault::TransferTooWide));
}

TEST_CASE("a checker names a reserved ID") {
    CheckedLink link;
    link.forward(AtbPhase::Transfer, 1, TraceId{GENERATE(as<std::uint8_t>{}, 0x00, 0x70, 0x7C, 0x7F, 0x90)});
    CHECK(link.found_only(AtbFault::ReservedId));
}

TEST_CASE("a checker names a broken flush handshake") {
    CheckedLink link;
    SECTION("no request") {
        link.forward(AtbPhase::FlushDone);
        CHECK(link.found_only(AtbFault::AcknowledgeWithoutRequest));
    }
    SECTION("an answer before the request shows") {
        link.sink.flush();
        link.forward(AtbPhase::FlushDone);
        CHECK(link.found_only(AtbFault::AcknowledgeWithoutRequest));
    }
    SECTION("a second request") {
        link.source.answers_flush = false;
        link.sink.flush();
        link.run_to(Cycle{9});
        link.backward(AtbPhase::FlushRequest);
        CHECK(link.found_only(AtbFault::RequestWhileOneIsOut));
    }
}

TEST_CASE("a checker names a needless ready, and a phase that goes the wrong way") {
    CheckedLink link;
    SECTION("ready") {
        link.backward(AtbPhase::Ready);
        CHECK(link.found_only(AtbFault::ReadyWhileHigh));
    }
    SECTION("forward") {
        link.forward(AtbPhase::SyncRequest);
        CHECK(link.found_only(AtbFault::WrongDirection));
    }
    SECTION("backward") {
        link.backward(AtbPhase::Transfer);
        CHECK(link.found_only(AtbFault::WrongDirection));
    }
}

TEST_CASE("a checker keeps a bounded list") {
    CheckedLink link;
    for (std::size_t count = 0; count < 2 * AtbChecker::most_kept; ++count) {
        link.backward(AtbPhase::Ready);
    }
    CHECK(link.checker.violations().size() == AtbChecker::most_kept);
}

}  // namespace
}  // namespace tracefab::test
