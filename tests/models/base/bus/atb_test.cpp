#include "tracefab/base/bus/atb.hpp"

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

struct OneLink : Bench {
    explicit OneLink(const SchedulerParams& params) : Bench(params) { source.out.bind(sink.in); }

    ScriptedSource source{"source", clock};
    RecordingSink sink{"sink", clock};
};

constexpr TraceId link_id{0x10};

TEST_CASE("an ATB moves a beat on every cycle, one cycle late") {
    OneLink link(GENERATE(each_pace()));
    link.source.queue(link_id, 4, 4, Cycle{10});
    link.run_to(Cycle{30});
    CHECK(link.sink.cycles() == std::vector{Cycle{11}, Cycle{12}, Cycle{13}, Cycle{14}});
    CHECK(link.sink.bytes_of(link_id) == pattern_bytes(link_id, 16));
    CHECK(counter(link.source, "out_stall_cycles") == 0);
}

TEST_CASE("a stalled input holds two beats, and ready shows a cycle after it takes one") {
    OneLink link(GENERATE(each_pace()));
    link.sink.ready = [](Cycle cycle) { return cycle >= Cycle{20}; };
    link.source.queue(link_id, 4, 4, Cycle{10});
    link.run_to(Cycle{30});
    CHECK(link.source.sent_at == std::vector{Cycle{10}, Cycle{11}, Cycle{21}, Cycle{22}});
    CHECK(link.sink.cycles() == std::vector{Cycle{20}, Cycle{21}, Cycle{22}, Cycle{23}});
    CHECK(counter(link.source, "out_stall_cycles") == 21 - 12);
}

TEST_CASE("a flush is complete only when the beats before its acknowledgement are taken") {
    OneLink link(GENERATE(each_pace()));
    link.sink.ready = [](Cycle cycle) { return cycle >= Cycle{20}; };
    link.source.queue(link_id, 2);
    link.source.queue(link_id, 1, 4, Cycle{15});
    link.run_to(Cycle{5});
    link.sink.flush();
    link.run_to(Cycle{30});
    CHECK(link.source.flush_seen_at == std::vector{Cycle{6}});
    CHECK(link.sink.flushed_at == std::vector{Cycle{21}});
}

TEST_CASE("a sync request reaches the source on its next edge") {
    OneLink link(GENERATE(each_pace()));
    link.run_to(Cycle{5});
    link.sink.in.request_sync();
    link.run_to(Cycle{9});
    CHECK(link.source.sync_seen_at == std::vector{Cycle{6}});
}

}  // namespace
}  // namespace tracefab::test
