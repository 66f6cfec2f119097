#include "tracefab/base/time/scheduler.hpp"

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Does a job on every `step`th edge, and sleeps in between.
struct Metronome : Clocked {
    Metronome(ClockDomain& clock, std::uint64_t edges) : Clocked(clock), step(edges) {}

    Cycle tick(Cycle cycle) override {
        if (cycle.count() % step == 0) {
            times.push_back(now());
        }
        if (poked_at < now()) {
            answered_at = std::min(answered_at, cycle);
        }
        return Cycle{round_up(cycle.count() + 1, step)};
    }
    void poke() {
        scheduler().settle();
        poked_at = now();
        wake();
    }

    std::uint64_t step;
    std::vector<Time> times;
    Time poked_at = Time::never();
    Cycle answered_at = Cycle::never();
};

TEST_CASE("clocks with no common factor each tick on their own edges") {
    Bench bench(GENERATE(each_pace()));
    ClockDomain one(bench.scheduler, Frequency{997'000'003});
    ClockDomain other(bench.scheduler, Frequency{333'333'331});
    Metronome fast(one, 1);
    Metronome slow(other, 3);
    bench.run_to(microseconds(3));
    for (const Metronome* part : {&fast, &slow}) {
        std::vector<Time> expected;
        const std::uint64_t hertz = part == &fast ? 997'000'003 : 333'333'331;
        for (std::uint64_t edge = part->step; edge * seconds(1).count() / hertz <= 3'000'000; edge += part->step) {
            expected.emplace_back(edge * seconds(1).count() / hertz);
        }
        CHECK(part->times == expected);
    }
}

TEST_CASE("a clock of 3 GHz does not drift, and one of 0 Hz is refused") {
    Bench bench;
    const ClockDomain clock(bench.scheduler, megahertz(3000));
    constexpr Cycle an_hour{3'000'000'000ULL * 3600};
    CHECK(clock.time_of(an_hour) == seconds(3600));
    CHECK(clock.time_of(an_hour + Cycle{2}) == seconds(3600) + Time{666});
    CHECK(clock.edge_at(seconds(3600)) == an_hour);
    CHECK(clock.edge_at(seconds(3600) - Time{1}) == an_hour - one_cycle);
    CHECK(clock.cycles_in(nanoseconds(1)) == Cycle{3});
    CHECK(clock.cycles_in(Time{1001}) == Cycle{4});
    CHECK_THROWS_AS(ClockDomain(bench.scheduler, Frequency{0}), std::invalid_argument);
}

TEST_CASE("a domain made from an sc_clock has its rising edges") {
    Bench bench(GENERATE(each_pace()));
    const sc_core::sc_clock signal("signal", {8, sc_core::SC_NS}, 0.25, {1, sc_core::SC_NS}, GENERATE(true, false));
    ClockDomain domain(bench.scheduler, signal);
    Metronome part(domain, 1);
    std::vector<Time> rises;
    sc_core::sc_spawn([&] {
        for (int edge = 0; edge <= 10; ++edge) {
            sc_core::wait(signal.posedge_event());
            rises.push_back(bench.scheduler.kernel_time());
        }
    });
    bench.run_to(nanoseconds(88));
    CHECK(part.times == std::vector(rises.begin() + 1, rises.end()));
}

TEST_CASE("a foreign process sees the model at its own time, on an edge or between two") {
    Bench bench(GENERATE(each_pace()));
    Metronome part(bench.clock, 1);
    std::vector<std::uint64_t> seen;
    std::vector<std::uint64_t> expected;
    sc_core::sc_spawn([&] {
        for (std::uint64_t sample = 1; sample <= 20; ++sample) {
            sc_core::wait(36.5, sc_core::SC_NS);
            bench.scheduler.settle();
            seen.push_back(part.times.size());
            expected.push_back(sample * 365 / 10);
        }
    });
    bench.run_to(microseconds(1));
    CHECK(seen.size() == 20);
    CHECK(seen == expected);
    CHECK(part.times.size() == 1000);
}

TEST_CASE("outside work wakes a timed sleep early, and the sleep still ends on time") {
    Bench bench(GENERATE(each_pace()));
    Metronome part(bench.clock, 500);
    sc_core::sc_spawn([&] {
        sc_core::wait(100, sc_core::SC_NS);
        part.poke();
    });
    bench.run_to(Cycle{1000});
    CHECK(part.answered_at == Cycle{101});
    CHECK(part.times == std::vector{nanoseconds(500), nanoseconds(1000)});
}

TEST_CASE("an idle second costs no ticks") {
    Bench bench({GENERATE(Pace::Sleep, Pace::RunAhead)});
    ScriptedSource source("source", bench.clock);
    RecordingSink sink("sink", bench.clock);
    source.out.bind(sink.in);
    bench.run_to(one_cycle);
    const std::uint64_t after_reset = bench.scheduler.ticks();
    bench.run_to(seconds(1));
    CHECK(bench.scheduler.ticks() == after_reset);
    CHECK(bench.clock.cycle() == Cycle{1'000'000'000});
}

}  // namespace
}  // namespace tracefab::test
