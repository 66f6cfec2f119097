#include "models/links/link_bench.hpp"
#include "models/support/waiting.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/links/funnel_registers.hpp"
#include "tracefab/links/sync_bridge.hpp"

namespace tracefab::test {
namespace {

/// A funnel with a source on input 0 and nothing on input 1, before a bridge.
struct HalfLinkedFunnel : Bench {
    HalfLinkedFunnel(const SchedulerParams& pace, const FunnelParams& params)
        : Bench(pace), merge("funnel", params, clock) {
        source.out.bind(merge.input(0));
        merge.out.bind(bridge.in);
        bridge.out.bind(sink.in);
        unlock(*merge.registers());
        run_for(one_cycle);
    }
    void enable(std::uint32_t inputs) { write_register(*merge.registers(), funnel::functl, inputs); }

    ScriptedSource source{"source", clock};
    Funnel merge;
    SyncBridge bridge{"bridge", {}, clock};
    RecordingSink sink{"sink", clock};
    std::vector<Component*> parts{&source, &merge, &bridge};
};

TEST_CASE("a flush of an enabled input with AFREADY tied low is a dead end") {
    const bool afready = GENERATE(false, true);
    const std::uint32_t inputs = GENERATE(0b01, 0b11);
    HalfLinkedFunnel bench(GENERATE(each_pace()), {.unlinked_afready = afready});
    bench.enable(inputs);
    bench.run_for(one_cycle);
    CHECK(roots_of_hang(bench.parts).empty());
    bench.sink.flush();
    bench.run_for(Cycle{100});
    const bool hangs = !afready && inputs == 0b11;
    CHECK(bench.sink.flushed_at.empty() == hangs);
    Texts stuck;
    for (const StuckWait& wait : find_stuck(waits_of(bench.parts))) {
        stuck.push_back(describe(wait));
    }
    CHECK(stuck == (hangs ? Texts{"funnel cannot answer a flush: in1 is enabled, has no link, and has AFREADY tied low",
                                  "bridge cannot answer a flush: it waits for funnel to answer a flush"}
                          : Texts{}));
    bench.enable(0b01);
    bench.run_for(Cycle{10});
    CHECK(bench.sink.flushed_at.size() == 1);
}

TEST_CASE("trace that stalls at a disabled input waits for software, which is no hang") {
    HalfLinkedFunnel bench(GENERATE(each_pace()), {.disabled_input = DisabledInput::Stall});
    bench.source.queue(some_id, 10);
    bench.run_for(Cycle{100});
    CHECK(roots_of_hang(bench.parts).empty());
    CHECK(holdup_of(bench.parts, bench.source) == "funnel cannot take trace: software has not enabled in0");
}

}  // namespace
}  // namespace tracefab::test
