#include "models/tmc/random_bus.hpp"

namespace tracefab::test {
namespace {

/// Holds a fabric to every hang that it has ever reported.
class HangWatch {
public:
    explicit HangWatch(RandomBus& fabric) : fabric_(fabric) {}

    void look() {
        stuck_ = find_stuck(waits_of(fabric_.parts));
        for (const auto& [duty, text] : roots_) {
            if (!is_stuck(duty)) {
                FAIL("this has ended: " << text);
            }
        }
        for (const StuckWait& wait : stuck_) {
            // An ETR's own duties are judged by its counters.
            const bool is_etr = dynamic_cast<const Etr*>(&owner_of(wait.duty)) != nullptr;
            const auto is_same = [&wait](const auto& known) { return known.first == wait.duty; };
            if (wait.is_root && (!is_etr || wait.duty.name == "take read data") &&
                std::none_of(roots_.begin(), roots_.end(), is_same)) {
                roots_.emplace_back(wait.duty, describe(wait));
            }
        }
        for (const RandomBus::Sink& sink : fabric_.sinks) {
            for (const auto& [duty, name] : counter_of_duty) {
                if (is_stuck({&sink.etr, duty}) && !frozen_.contains({&sink.etr, name})) {
                    frozen_[{&sink.etr, name}] = counter(sink.etr, name);
                }
            }
        }
    }

    /// For a fabric that was asked to stop, and has gone quiet. Returns whether it hangs.
    bool conclude() {
        look();
        CAPTURE(fabric_.describe_state());
        for (const auto& [which, value] : frozen_) {
            CAPTURE(which.first->name(), which.second);
            CHECK(counter(*which.first, which.second) == value);
            CHECK(which.first->state() != Tmc::State::Stopped);
        }
        for (const RandomBus::Sink& sink : fabric_.sinks) {
            CAPTURE(sink.etr.name());
            CHECK((sink.etr.state() == Tmc::State::Stopped) !=
                  (is_stuck({&sink.etr, "empty its buffer"}) || is_stuck({&sink.etr, "finish a flush"})));
        }
        return !stuck_.empty();
    }

private:
    static constexpr std::array counter_of_duty{std::pair{"empty its buffer", "bytes_written"},
                                                std::pair{"finish a flush", "flushes"}};

    bool is_stuck(const Duty& duty) const {
        return std::any_of(stuck_.begin(), stuck_.end(), [&duty](const Wait& wait) { return wait.duty == duty; });
    }

    RandomBus& fabric_;
    std::vector<StuckWait> stuck_;
    std::vector<std::pair<Duty, std::string>> roots_;
    std::map<std::pair<const Etr*, std::string>, std::uint64_t> frozen_;  ///< Counters that may never move again.
};

constexpr std::uint64_t bus_seeds = 150;

TEST_CASE("a hang that is reported never ends, and an ETR that cannot stop is reported") {
    std::uint64_t hangs = 0;
    for (std::uint64_t seed = 0; seed < bus_seeds; ++seed) {
        CAPTURE(seed);
        RandomBus fabric({Pace::RunAhead, seed}, seed);
        HangWatch watch(fabric);
        for (int step = 0; step < 3000; ++step) {
            if (step % 200 == 0) {
                fabric.add_traffic();
            }
            fabric.run_for(Time{1 + fabric.below(2000)});
            watch.look();
        }
        // A flush that is under way may be too far on to stop, so ask twice.
        for (int request = 0; request < 2; ++request) {
            fabric.request_stop();
            fabric.run_until_quiet();
        }
        hangs += watch.conclude() ? 1 : 0;
    }
    CHECK(hangs > bus_seeds / 5);
    CHECK(hangs < bus_seeds * 4 / 5);
}

Texts history_of(const SchedulerParams& pace, std::uint64_t seed) {
    RandomBus fabric(pace, seed);
    Texts history;
    for (int step = 0; step < 30; ++step) {
        fabric.add_traffic();
        if (seed % 2 == 0) {
            fabric.poke();
        }
        fabric.run_for(Time{1 + fabric.below(400'000)});
        history.push_back(fabric.describe_state());
    }
    const Bytes bytes = fabric.buffers();
    history.emplace_back(bytes.begin(), bytes.end());
    return history;
}

TEST_CASE("whatever the bus and software do, the ledger balances and every pace agrees on waits, bursts and memory") {
    const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, bus_seeds));
    const Texts expected = history_of({Pace::Lockstep}, seed);
    for (const SchedulerParams& pace : {SchedulerParams{Pace::Sleep}, {Pace::RunAhead}, {Pace::RunAhead, seed}}) {
        const Texts history = history_of(pace, seed);
        for (std::size_t step = 0; step < expected.size(); ++step) {
            CAPTURE(seed, step);
            REQUIRE(history[step] == expected[step]);
        }
    }
}

}  // namespace
}  // namespace tracefab::test
