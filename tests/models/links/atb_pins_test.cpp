#include "tracefab/links/atb_pins.hpp"

#include "models/links/link_bench.hpp"
#include "tracefab/base/bus/atb_checker.hpp"

namespace tracefab::test {
namespace {

/// Logic with no register: wires, but for an ATREADY that waits for ATVALID, as the protocol allows.
template <unsigned Bits>
class Wires final : public PinComponent {
public:
    using SC_CURRENT_USER_MODULE = Wires;

    Wires(const sc_core::sc_module_name& name, ClockDomain& clock) : PinComponent(name, clock) {
        SC_METHOD(conduct);
        sensitive << in.atvalid << in.atdata << in.atbytes << in.atid << in.afready;
        sensitive << out.atready << out.afvalid << out.syncreq;
    }

    AtbToPins<Bits> in{"in", *this};
    AtbFromPins<Bits> out{"out", *this};
    std::uint32_t extra_bytes = 0;

private:
    void conduct() {
        out.atvalid.write(in.atvalid.read() && !in.dropping);
        out.atdata.write(in.atdata.read());
        out.atbytes.write(in.atbytes.read() + extra_bytes);
        out.atid.write(in.atid.read());
        out.afready.write(in.afready.read());
        in.atready.write(in.atvalid.read() && out.atready.read());
        in.afvalid.write(out.afvalid.read());
        in.syncreq.write(out.syncreq.read());
    }
};

template <unsigned Bits>
struct WiresBench : Bench {
    explicit WiresBench(const SchedulerParams& pace = {}) : Bench(pace) {
        source.out.bind(first.in);
        first.out.bind(second.in);
        second.out.bind(checker.in);
        checker.out.bind(sink.in);
        for (Component* component : std::initializer_list<Component*>{&source, &first, &second, &sink}) {
            component->attach(ledger);
        }
    }

    Ledger ledger;
    ScriptedSource source{"source", clock};
    Wires<Bits> first{"first", clock};
    Wires<Bits> second{"second", clock};
    AtbChecker checker{"checker", clock, Bits};
    RecordingSink sink{"sink", clock};
};

TEST_CASE("pins add no latency, and move a beat on every edge") {
    Bench bench(GENERATE(each_pace()));
    ScriptedSource source("source", bench.clock);
    Wires<32> wires("wires", bench.clock);
    RecordingSink sink("sink", bench.clock);
    source.out.bind(wires.in);
    wires.out.bind(sink.in);
    source.queue(some_id, 20, 4, Cycle{10});
    bench.run_to(Cycle{50});
    CHECK(sink.cycles() == edges(11, 20));

    sink.in.request_sync();
    sink.flush();
    bench.run_to(Cycle{60});
    CHECK(source.sync_seen_at == edges(51, 1));
    CHECK(source.flush_seen_at == edges(51, 1));
    CHECK(sink.flushed_at == edges(52, 1));
}

TEMPLATE_TEST_CASE_SIG("pins carry every byte and its name through stalls and a flush", "", ((unsigned Bits), Bits), 8,
                       32, 64, 128) {
    WiresBench<Bits> bench(GENERATE(each_pace()));
    bench.sink.ready = ready_at_random(Bits, 40);
    for (std::uint32_t size = 1; size <= Bits / 8; ++size) {
        bench.source.queue(some_id, 64 * 8 / Bits, size);
    }
    bench.run_to(Cycle{10});
    bench.sink.flush();
    CHECK(bench.ledger.audit().in_flight > 0);
    bench.run_to(Cycle{400});

    CHECK(bench.sink.bytes_of(some_id) == pattern_bytes(some_id, bench.source.bytes_queued()));
    CHECK(bench.sink.flushed_at.size() == 1);
    CHECK(bench.sink.flushed_at.at(0) >= bench.sink.cycles().back());
    CHECK(bench.checker.violations().empty());
    CHECK(bench.ledger.audit().delivered == bench.source.bytes_queued());
}

TEST_CASE("what the logic behind pins drops is lost to the cause that its port names") {
    WiresBench<32> bench;
    bench.first.in.dropping = Loss::Filtered;
    bench.source.queue(some_id, 5);
    bench.run_to(Cycle{20});
    bench.first.in.dropping.reset();
    bench.source.queue(some_id, 3);
    bench.run_to(Cycle{40});
    CHECK(bench.ledger.audit().lost_to(Loss::Filtered) == 20);
    CHECK(bench.ledger.audit().delivered == 12);
}

TEST_CASE("pins refuse a beat that ATDATA cannot hold") {
    WiresBench<32> bench;
    const bool comes_from_logic = GENERATE(false, true);
    bench.first.extra_bytes = comes_from_logic ? 1 : 0;
    bench.source.queue(some_id, 1, comes_from_logic ? 4 : 5, Cycle{5});
    CHECK_THROWS_WITH(bench.run_to(Cycle{20}),
                      Catch::Contains(comes_from_logic ? "first.out" : "first.in") && Catch::Contains("its ATDATA"));
}

}  // namespace
}  // namespace tracefab::test
