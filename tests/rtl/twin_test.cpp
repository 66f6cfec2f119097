// Our funnel, ETF and replicator against their twin in Verilog, edge by edge.
#include "models/support/paces.hpp"
#include "rtl/twin/fabric.hpp"
#include "support/catch.hpp"
#include "tracefab/links/funnel_registers.hpp"
#include "tracefab/links/replicator_registers.hpp"

namespace tracefab::test {
namespace {

constexpr Cycle round_length{50'000};

/// A fabric and its traffic, and the registers that software writes along the way.
class Round {
public:
    explicit Round(std::uint64_t seed, LinkLog::Depth depth = LinkLog::Depth::Whole)
        : model(depth), twin(depth), draws_(~seed), stimulus_{seed} {
        etf_ = {.size = draws_.pick<std::uint64_t>({512, 512, 1024, EtfSetup::largest}),
                .sync_period = draws_.pick({0U, 7U, 10U})};
        const Cycle quiet{draws_.pick({0U, 3U, 8U, 20U, 200U})};
        for (SourceHabits& source : stimulus_.sources) {
            const std::uint32_t burst = draws_.pick({1U, 1U, 6U, 150U});
            source = {.ids = {draws_.any_id(), draws_.any_id()},
                      .other_ids = draws_.pick({0U, 0U, 4U, 128U}),
                      .odd_sizes = draws_.pick({0U, 16U, 256U}),
                      .between_beats = {burst, quiet * burst * draws_.pick({1U, 1U, 4U})},
                      .before_acknowledging = {draws_.pick({1U, 4U}), Cycle{draws_.pick({0U, 3U, 60U})}}};
        }
        for (SinkHabits& sink : stimulus_.sinks) {
            sink = {
                .between_beats = draws_.pick<Pause>({{}, {}, {}, {3, Cycle{2}}, {40, Cycle{30}}, {900, Cycle{1500}}}),
                .between_flushes = {1, Cycle{draws_.pick({2U, 60U, 1000U, 20'000U})}},
                .between_syncs = {1, Cycle{draws_.pick({10U, 5000U})}}};
        }
        const std::uint32_t longest_step = draws_.pick({200U, 10'000U});
        for (Cycle edge; edge < round_length;) {
            edge = std::min(round_length, edge + Cycle{1 + draws_.below(longest_step)});
            steps_.push_back({any_registers(), edge});
        }
    }

    /// `hold_error` is added to the twin's hold time.
    std::string difference(const SchedulerParams& pace, std::uint32_t hold_error = 0) {
        run(*make_model_fabric(etf_, stimulus_, model, pace), 0);
        run(*make_verilated_fabric(etf_, stimulus_, twin), hold_error);
        return first_difference(model, twin);
    }

    /// Makes requests rare, since each ends a batch.
    void calm_down() {
        etf_.sync_period = 0;
        for (SinkHabits& sink : stimulus_.sinks) {
            sink.between_flushes.longest = sink.between_syncs.longest = Cycle{20'000};
        }
    }

    LinkLog model;
    LinkLog twin;

private:
    struct Step {
        LinkRegisters registers;
        Cycle until;
    };

    LinkRegisters any_registers() {
        constexpr std::uint32_t all_inputs = (1U << twin_sources) - 1;
        LinkRegisters registers{.functl =
                                    funnel::hold_time.of(draws_.word()) |
                                    funnel::input_enables.of(all_inputs & draws_.pick({~0U, ~0U, draws_.word()}))};
        const std::uint32_t levels = draws_.pick({1U, 2U, 8U});
        for (unsigned input = 0; input < twin_sources; ++input) {
            registers.prictl |= funnel::input_priority[input].of(draws_.below(levels));
        }
        for (std::uint32_t& filter : registers.idfilters) {
            filter = replicator::drop_all_ids.of(draws_.pick({0U, 0U, 0U, ~0U, draws_.word()}));
        }
        return registers;
    }
    void run(Fabric& fabric, std::uint32_t hold_error) const {
        for (Step step : steps_) {
            std::uint32_t& functl = step.registers.functl;
            functl = funnel::hold_time.replace(
                functl, std::min(funnel::hold_time.get(functl) + hold_error, funnel::hold_time.get(~0U)));
            fabric.program(step.registers);
            fabric.run_to(step.until);
        }
    }

    Draws draws_;
    Stimulus stimulus_;
    EtfSetup etf_;
    std::vector<Step> steps_;
};

TEST_CASE("every transfer falls on the same edge as in the twin, over ten million random cycles") {
    constexpr std::uint64_t rounds = 10'000'000 / round_length.count();
    std::uint64_t transfers = 0;
    std::uint64_t flushes = 0;
    std::uint64_t syncs = 0;
    for (std::uint64_t seed = 0; seed < rounds; ++seed) {
        CAPTURE(seed);
        Round round(seed);
        REQUIRE_THAT(round.difference({Pace::RunAhead}), Catch::Equals(""));
        transfers += round.twin.count(place::etf, Signal::Transfer);
        flushes += round.twin.count(place::etf, Signal::FlushDone);
        syncs += round.twin.count(place::source, Signal::SyncRequest);
    }
    // Two fabrics that both hung would agree too.
    CHECK(transfers > 3'000'000);
    CHECK(flushes > 30'000);
    CHECK(syncs > 30'000);
}

// A log of the links inside would take foreign sockets, which rule out batches.
TEST_CASE("batches leave their sources and reach their sinks on the same edges as in the twin") {
    std::uint64_t transfers = 0;
    for (std::uint64_t seed = 2000; seed < 2100; ++seed) {
        CAPTURE(seed);
        Round round(seed, LinkLog::Depth::Digest);
        round.calm_down();
        REQUIRE_THAT(round.difference({Pace::RunAhead}), Catch::Equals(""));
        transfers += round.twin.count(place::sink, Signal::Transfer);
    }
    CHECK(transfers > 500'000);
}

TEST_CASE("the twin agrees with the model at every pace") {
    const SchedulerParams pace = GENERATE(each_pace());
    const auto seed = GENERATE(range<std::uint64_t>(1000, 1004));
    CAPTURE(seed);
    CHECK_THAT(Round(seed).difference(pace), Catch::Equals(""));
}

TEST_CASE("a hold time that is one longer in the twin shows at the funnel") {
    const auto seed = GENERATE(range<std::uint64_t>(0, 4));
    CAPTURE(seed);
    CHECK_THAT(Round(seed).difference({Pace::RunAhead}, 1), Catch::StartsWith("transfer at funnel.out"));
}

}  // namespace
}  // namespace tracefab::test
