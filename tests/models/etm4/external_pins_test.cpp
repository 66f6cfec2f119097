#include "models/etm4/etm4_bench.hpp"
#include "models/support/paces.hpp"
#include "models/support/trigger_probe.hpp"
#include "tracefab/etm4/ete.hpp"
#include "tracefab/etm4/ete_registers.hpp"

namespace tracefab::test {
namespace {

using PinEdges = std::vector<std::uint64_t>;

constexpr std::uint32_t first_selector = etm4::rsctlr.first;

/// The probe drives input 2 and senses output 1.
struct PinBench : Etm4Bench {
    explicit PinBench(const SchedulerParams& pace) : Etm4Bench(pace) {
        probe.out.connect(etm.external_pins().input(2));
        etm.external_pins().output(1).connect(probe.in);
        probe.in.listen();
    }

    /// The last of the four external inputs, which is given pin 2.
    void select_input(std::uint32_t more = 0) {
        write(etm4::extinselr, etm4::selected_input[3].of(2));
        write(etm4::rsctlr[first_selector], 0b1000 | more);
    }

    TriggerProbe probe{"probe", clock};
};

TEST_CASE("an event raises its external output on the next edge, and makes no packet unless asked to") {
    PinBench bench(GENERATE(each_pace()));
    bench.write(etm4::cntvr[0], 20);
    bench.write(etm4::cntrldvr[0], 49);
    bench.write(etm4::cntctlr[0], etm4::event_always | etm4::counter_reloads_itself.mask());
    bench.write(etm4::rsctlr[first_selector], etm4::resource_group.of(etm4::group_counters) | 1);
    bench.write(etm4::eventctl0r, etm4::event[1].of(first_selector));
    bench.run_to(Cycle{100});
    bench.write(etm4::prgctlr, 1);
    const std::uint64_t opening = counter(bench.etm, "bytes");
    bench.run_to(Cycle{250});
    bench.write(etm4::prgctlr, 0);
    bench.run_to(Cycle{400});
    // The counter is at zero in cycle 120, and then in every 50th. The probe sees the pin an edge after it has risen.
    CHECK(bench.probe.rises == PinEdges{122, 172, 222});
    CHECK(counter(bench.etm, "bytes") == opening);
}

TEST_CASE("an external input is a resource while the ETM is enabled, and is not remembered from before") {
    PinBench bench(GENERATE(each_pace()));
    const bool is_selected = GENERATE(true, false);
    bench.select_input();
    if (!is_selected) {
        bench.write(etm4::extinselr, etm4::selected_input[3].of(6));
    }
    bench.write(etm4::eventctl0r, etm4::event[1].of(first_selector));
    const auto pulse = [&bench](std::uint64_t from, std::uint64_t to) {
        bench.probe.high_from = Cycle{from};
        bench.probe.low_from = Cycle{to};
        bench.run_to(Cycle{to + 10});
    };
    pulse(10, 20);
    bench.write(etm4::prgctlr, 1);
    pulse(50, 51);
    pulse(70, 90);
    CHECK(bench.probe.rises == (is_selected ? PinEdges{53, 73} : PinEdges{}));
    CHECK(!bench.probe.in.level());
}

TEST_CASE("an external input can close the view, and the trace then ends with what had retired") {
    PinBench bench(GENERATE(each_pace()));
    bench.select_input(etm4::resource_inverted.mask());
    bench.write(etm4::victlr, first_selector | etm4::view_started.mask());
    bench.probe.high_from = Cycle{1000};
    const std::vector<Step> decoded = without_exceptions(bench.trace(1, 2000).steps);
    std::vector<Step> executed = without_exceptions(bench.executed);
    REQUIRE(executed.size() > 2000);
    // At one instruction a cycle, less the block that was under way.
    CHECK(decoded.size() <= 1000);
    CHECK(decoded.size() >= 950);
    executed.resize(decoded.size());
    check_same(decoded, executed);
}

TEST_CASE("an ETE names its CTI's triggers as events of the PMU") {
    Bench bench(GENERATE(each_pace()));
    const std::uint32_t selected = GENERATE(0x401A, 2);
    Ete unit("ete", {}, bench.clock);
    RecordingSink sink("sink", bench.clock);
    TriggerProbe probe("probe", bench.clock);
    unit.out.bind(sink.in);
    probe.out.connect(unit.external_pins().input(2));
    unit.external_pins().output(0).connect(probe.in);
    probe.in.listen();
    probe.high_from = Cycle{50};
    bench.run_to(Cycle{10});
    for (const auto& [which, value] : {std::pair(ete::extinselr[1], selected),
                                       {etm4::rsctlr[first_selector], 0b10},
                                       {etm4::eventctl0r, first_selector},
                                       {ete::oslar, 0},
                                       {etm4::prgctlr, 1}}) {
        write_register(*unit.registers(), which, value);
    }
    bench.run_to(Cycle{100});
    CHECK(probe.rises == (selected == 2 ? PinEdges{} : PinEdges{53}));
}

}  // namespace
}  // namespace tracefab::test
