#include "tracefab/system/latency_histogram.hpp"

#include <cmath>

#include "models/system/axi_master.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("draws follow the weights of the bins, and spread evenly within one") {
    const LatencyDistribution latencies(Time{1},
                                        {{Time{5}, Time{5}, 0},
                                         {Time{100}, Time{100}, 70},
                                         {Time{200}, Time{299}, 29.9},
                                         {Time{900}, Time{900}, 0.1},
                                         {Time{999}, Time{999}, 0}},
                                        GENERATE(1, 2));
    CHECK(latencies.least() == Time{100});
    CHECK(latencies.most() == Time{900});
    constexpr unsigned draws = 200'000;
    std::array<double, 20> counts{};
    for (std::uint64_t number = 0; number < draws; ++number) {
        ++counts.at(latencies.draw(0, number).count() / 50);
    }
    const std::array<double, 20> shares{0, 0, 0.7, 0, 0.1495, 0.1495, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.001};
    for (std::size_t index = 0; index < counts.size(); ++index) {
        CAPTURE(index);
        const double deviation = std::sqrt(draws * shares[index] * (1 - shares[index]));
        CHECK(std::abs(counts[index] - draws * shares[index]) <= 4 * deviation);
    }
}

struct HistogramBench : Bench {
    static constexpr unsigned writes = 400;

    HistogramBench(const SchedulerParams& pace, std::uint32_t seed)
        : Bench(pace),
          memory("memory",
                 {.base = Address{},
                  .size = 4096,
                  .seed = seed,
                  .write_histogram = {{nanoseconds(10), nanoseconds(10), 19}, {nanoseconds(30), nanoseconds(30), 1}}},
                 clock) {
        master.axi.bind(memory.add_port());
    }
    /// Sends a write on each edge, of which every third fails. Returns how many cycles each took in the memory.
    std::vector<std::uint64_t> time_writes() {
        const Cycle start = clock.cycle();
        master.replied_at.clear();
        for (unsigned index = 0; index < writes; ++index) {
            master.write(Address{index % 3 == 0 ? 4096U : 0U}, 1);
        }
        run_for(Cycle{1000});
        std::vector<std::uint64_t> taken;
        for (const Cycle edge : master.replied_at) {
            taken.push_back((edge - start).count() - taken.size() - 3);
        }
        return taken;
    }

    AxiMaster master{"master", clock};
    Memory memory;
};

TEST_CASE("a slow write holds back the answers behind it, which keep their order") {
    HistogramBench bench(GENERATE(each_pace()), 1);
    const std::vector<std::uint64_t> taken = bench.time_writes();
    REQUIRE(taken.size() == HistogramBench::writes);
    // Answers leave one on an edge, as the writes come, so the first slow one delays all the rest.
    CHECK(std::ranges::is_sorted(taken));
    CHECK(taken.front() == 10);
    CHECK(taken.back() == 30);
    CHECK(std::ranges::count(taken, 10) + std::ranges::count(taken, 30) == HistogramBench::writes);
    for (unsigned index = 0; index < HistogramBench::writes; ++index) {
        REQUIRE((bench.master.responses[index] == AxiResponse::DecodeError) == (index % 3 == 0));
    }
}

TEST_CASE("a memory's draws depend on its seed alone, and begin again at a reset") {
    const std::vector<std::uint64_t> expected = HistogramBench({Pace::Lockstep}, 1).time_writes();
    CHECK(HistogramBench({Pace::Lockstep}, 2).time_writes() != expected);
    HistogramBench bench(GENERATE(each_pace()), 1);
    CHECK(bench.time_writes() == expected);
    CHECK(bench.time_writes() != expected);
    bench.memory.reset();
    CHECK(bench.time_writes() == expected);
}

TEST_CASE("a memory refuses a histogram that nothing can be drawn from") {
    Bench bench;
    CHECK_THROWS_WITH(Memory("memory", {.read_histogram = {{Time{1}, Time{1}, 0}}}, bench.clock),
                      "memory.read_latency: no bin has any weight");
}

}  // namespace
}  // namespace tracefab::test
