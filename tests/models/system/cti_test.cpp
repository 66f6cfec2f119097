#include "tracefab/system/cti.hpp"

#include <array>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "models/support/trigger_probe.hpp"
#include "support/catch.hpp"
#include "tracefab/base/management.hpp"

namespace tracefab::test {
namespace {

void write_cti(Cti& which, const Register& where, std::uint32_t value) {
    write_register(*which.registers(), where, value);
}

std::uint32_t read_cti(Cti& which, const Register& where) {
    return read_register(*which.registers(), where);
}

/// Input 1 of the first CTI is the probe's output. Output 2 of each leads to a probe.
struct TwoCtis : Bench {
    explicit TwoCtis(const SchedulerParams& pace, Frequency of_ctis = megahertz(1000))
        : Bench(pace), cti_clock(scheduler, of_ctis) {
        near.out.connect(first.input(1));
        first.output(2).connect(near.in);
        second.output(2).connect(far.in);
        Cti::join_in_matrix(std::array{&first, &second});
        run_to(Cycle{1});
        for (Cti* each : {&first, &second}) {
            unlock(*each->registers());
            write_cti(*each, cti::outen[2], channel_3);
            write_cti(*each, cti::control, 1);
        }
        write_cti(first, cti::inen[1], channel_3);
    }

    static constexpr std::uint32_t channel_3 = 0b1000;
    ClockDomain cti_clock;
    TriggerProbe near{"near", clock};
    TriggerProbe far{"far", clock};
    Cti first{"first", {}, cti_clock};
    Cti second{"second", {}, cti_clock};
};

using Edges = std::vector<std::uint64_t>;

TEST_CASE("a trigger takes an edge through a CTI, and another through the matrix") {
    TwoCtis bench(GENERATE(each_pace()));
    bench.near.high_from = Cycle{10};
    bench.near.low_from = Cycle{30};
    bench.run_to(Cycle{20});
    CHECK(bench.near.rises == Edges{12});
    CHECK(bench.far.rises == Edges{13});
    CHECK(read_cti(bench.first, cti::triginstatus) == 0b10);
    CHECK(read_cti(bench.first, cti::choutstatus) == 0b1000);
    CHECK(read_cti(bench.first, cti::chinstatus) == 0);
    CHECK(read_cti(bench.second, cti::chinstatus) == 0b1000);
    CHECK(read_cti(bench.second, cti::trigoutstatus) == 0b100);
    bench.run_to(Cycle{40});
    CHECK(read_cti(bench.second, cti::trigoutstatus) == 0);
    CHECK(counter(bench.second, "triggers") == 1);
}

TEST_CASE("a slow CTI misses no short pulse") {
    TwoCtis bench(GENERATE(each_pace()), megahertz(100));
    bench.near.high_from = Cycle{13};
    bench.near.low_from = Cycle{14};
    bench.run_to(Cycle{100});
    CHECK(bench.near.rises == Edges{21});
    CHECK(bench.far.rises == Edges{31});
    CHECK(read_cti(bench.second, cti::trigoutstatus) == 0);
}

TEST_CASE("a closed gate keeps a channel in its CTI, and a disabled CTI maps nothing") {
    TwoCtis bench(GENERATE(each_pace()));
    write_cti(bench.first, cti::gate, 0b0111);
    write_cti(bench.first, cti::apppulse, 0b1000);
    bench.run_to(Cycle{10});
    write_cti(bench.first, cti::gate, 0b1111);
    write_cti(bench.first, cti::apppulse, 0b1000);
    bench.run_to(Cycle{20});
    write_cti(bench.first, cti::control, 0);
    write_cti(bench.first, cti::appset, 0b1000);
    bench.run_to(Cycle{30});
    CHECK(bench.near.rises == Edges{3, 12});
    CHECK(bench.far.rises == Edges{13});
}

TEST_CASE("software holds a channel, and acknowledges an output that no sink does") {
    TwoCtis bench(GENERATE(each_pace()));
    const auto outputs_after = [&bench](const Register& where, std::uint32_t value) {
        write_cti(bench.first, where, value);
        bench.run_for(Cycle{5});
        return read_cti(bench.first, cti::trigoutstatus);
    };
    CHECK(outputs_after(cti::outen[7], 0b1000) == 0);
    CHECK(outputs_after(cti::appset, 0b1000) == 0x84);
    CHECK(outputs_after(cti::appset, 0b0001) == 0x84);
    CHECK(read_cti(bench.first, cti::appset) == 0b1001);
    CHECK(outputs_after(cti::intack, 0x80) == 0x84);
    CHECK(outputs_after(cti::appclear, 0b1000) == 0x80);
    CHECK(outputs_after(cti::intack, 0x80) == 0);
}

TEST_CASE("in integration mode, software drives and senses a CTI's pins") {
    TwoCtis bench(GENERATE(each_pace()));
    write_cti(bench.first, cti::itchout, 0b0110);
    write_cti(bench.second, management::itctrl, 1);
    CHECK(read_cti(bench.second, cti::itchin) == 0);
    write_cti(bench.first, management::itctrl, 1);
    CHECK(read_cti(bench.second, cti::itchin) == 0b0110);
    bench.near.high_from = Cycle{5};
    bench.run_to(Cycle{10});
    CHECK(read_cti(bench.first, cti::ittrigin) == 0b10);
    CHECK(bench.near.rises.empty());
    write_cti(bench.first, cti::ittrigout, 0b100);
    bench.run_to(Cycle{20});
    CHECK(bench.near.rises == Edges{12});
}

}  // namespace
}  // namespace tracefab::test
