#include "tracefab/base/reporting.hpp"

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/report_listener.hpp"
#include "support/catch.hpp"
#include "tracefab/base/bus/atb_checker.hpp"
#include "tracefab/base/management.hpp"

namespace tracefab::test {
namespace {

using Lines = std::vector<std::string>;

/// Is locked, and destroys a byte on each of the edges 10 to 1000.
struct Leaky final : Component {
    Leaky(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {
        management::add_all(file, {.part = 0x961});
    }
    Cycle tick(Cycle cycle) override {
        last_edge = cycle;
        if (cycle >= Cycle{10}) {
            lose({.size = 1}, cycle < Cycle{20} ? Loss::Filtered : Loss::BusError);
        }
        return cycle < Cycle{1000} ? cycle + one_cycle : asleep;
    }

    RegisterFile file{*this};
    Cycle last_edge;
};

struct ReportingBench : Bench {
    Leaky leaky{"leaky", clock};
    ReportListener listener;
};

TEST_CASE_METHOD(ReportingBench, "a component reports its first loss for each cause, with the model's time") {
    run_to(Cycle{2000});
    CHECK(listener.heard() ==
          Lines{"info tracefab/loss/filtered: leaky at 10000 ps: trace lost: dropped by a replicator's ID filters, or "
                "sent with a reserved ID",
                "info tracefab/loss/bus_error: leaky at 20000 ps: trace lost: could not be written to memory"});
}

TEST_CASE_METHOD(ReportingBench, "each misuse is a warning, which can be made to throw") {
    run_to(Cycle{5});
    write_register(leaky.file, management::claimset, 1);
    write_register(leaky.file, management::claimset, 1);
    CHECK(listener.heard() == Lines(2,
                                    "warning tracefab/misuse/write_while_locked: leaky at 5000 ps: CLAIMSET: a write "
                                    "of 0x1 was dropped, since the software lock is closed"));
    sc_core::sc_report_handler::set_actions("tracefab/misuse/write_while_locked", sc_core::SC_THROW);
    CHECK_THROWS_AS(write_register(leaky.file, management::claimset, 1), sc_core::sc_report);
}

TEST_CASE_METHOD(ReportingBench, "all messages can be silenced but one, which stops a run-ahead on its own edge") {
    reporting::set_actions(sc_core::SC_DO_NOTHING);
    sc_core::sc_report_handler::set_actions("tracefab/loss/bus_error", sc_core::SC_DISPLAY | sc_core::SC_STOP);
    sc_core::sc_start();
    CHECK(listener.heard().size() == 1);
    CHECK(leaky.last_edge == Cycle{20});
}

TEST_CASE_METHOD(Bench, "a checker warns of a violation") {
    ScriptedSource source("source", clock);
    AtbChecker checker("checker", clock, 16);
    RecordingSink sink("sink", clock);
    source.out.bind(checker.in);
    checker.out.bind(sink.in);
    ReportListener listener;
    source.queue(TraceId{0x10}, 1, 4, Cycle{7});
    run_to(Cycle{20});
    CHECK(listener.heard() ==
          Lines{"warning tracefab/atb_violation: checker at 7000 ps: a transfer wider than the bus"});
}

}  // namespace
}  // namespace tracefab::test
