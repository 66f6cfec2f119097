#include "tracefab/base/power/reset_pin.hpp"

#include "models/links/link_bench.hpp"
#include "models/support/paces.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/links/funnel.hpp"
#include "tracefab/links/funnel_registers.hpp"

namespace tracefab::test {
namespace {

struct PinnedFunnel : Bench {
    PinnedFunnel(const SchedulerParams& pace, const Outage& outage) : Bench(pace), pin("pin", {&funnel}, outage) {
        pin.resetn.bind(resetn);
        source.out.bind(funnel.input(0));
        funnel.out.bind(sink.in);
        for (Component* each : std::initializer_list<Component*>{&source, &funnel, &sink}) {
            each->attach(ledger);
        }
        open();
    }

    void open() {
        unlock(*funnel.registers());
        write_register(*funnel.registers(), funnel::functl, 1);
    }
    bool answers_a_read() {
        std::array<std::uint8_t, 4> word{};
        tlm::tlm_generic_payload access;
        prepare(access, tlm::TLM_READ_COMMAND, Address{funnel::functl.offset}, word);
        sc_core::sc_time delay;
        funnel.registers()->socket.get_base_export()->b_transport(access, delay);
        return access.is_response_ok();
    }
    void drive(bool level) {
        run_thread([&] {
            resetn = level;
            sc_core::wait(100, sc_core::SC_PS);
        });
    }

    Ledger ledger;
    ScriptedSource source{"source", clock};
    Funnel funnel{"funnel", {.inputs = 1}, clock};
    RecordingSink sink{"sink", clock};
    sc_core::sc_signal<bool, sc_core::SC_MANY_WRITERS> resetn{"resetn", true};
    ResetPin pin;
};

TEST_CASE("a part that its pin holds in reset stalls or discards its trace, and refuses accesses") {
    const auto atb_in = GENERATE(Outage::AtbIn::Stall, Outage::AtbIn::Discard);
    PinnedFunnel bench(GENERATE(each_pace()), {.atb_in = atb_in});
    bench.source.queue(some_id, 100);
    bench.run_for(Cycle{20});
    bench.drive(false);
    bench.run_for(Cycle{200});
    const std::uint64_t arrived = 4 * bench.sink.arrivals.size();
    CHECK((arrived > 40 && arrived <= 80));
    CHECK(!bench.answers_a_read());
    CHECK(bench.source.done() == (atb_in == Outage::AtbIn::Discard));
    if (atb_in == Outage::AtbIn::Discard) {
        CHECK(bench.ledger.audit().lost_to(Loss::Reset) == 400 - arrived);
    }

    bench.drive(true);
    CHECK(bench.answers_a_read());
    CHECK(read_register(*bench.funnel.registers(), funnel::functl) == funnel::functl.reset);
    bench.open();
    bench.run_for(Cycle{200});
    CHECK(bench.source.done());
    CHECK(4 * bench.sink.arrivals.size() + bench.ledger.audit().lost_to(Loss::Reset) == 400);
    CHECK((4 * bench.sink.arrivals.size() > 360) == (atb_in == Outage::AtbIn::Stall));
}

TEST_CASE("a flush that reaches a part in reset is answered for it, or waits") {
    const auto atb_flush = GENERATE(Outage::AtbFlush::Acknowledge, Outage::AtbFlush::Ignore);
    PinnedFunnel bench(GENERATE(each_pace()), {.atb_flush = atb_flush});
    bench.drive(false);
    bench.sink.flush();
    bench.run_for(Cycle{50});
    CHECK(bench.sink.flushed_at.size() == (atb_flush == Outage::AtbFlush::Acknowledge ? 1 : 0));
    bench.drive(true);
    bench.run_for(Cycle{50});
    CHECK(bench.sink.flushed_at.size() == 1);
}

}  // namespace
}  // namespace tracefab::test
