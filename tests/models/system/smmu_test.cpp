#include "tracefab/system/smmu.hpp"

#include "models/support/waiting.hpp"
#include "models/system/axi_master.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::test {
namespace {

struct SmmuBench : Bench {
    SmmuBench(const SchedulerParams& pace, const SmmuParams& params) : Bench(pace), smmu("smmu", params, clock) {
        master.axi.bind(smmu.in);
        smmu.out.bind(memory.add_port());
    }
    void write_pages(std::initializer_list<std::uint64_t> pages) {
        for (const std::uint64_t page : pages) {
            master.write(Address{page * 4096}, 1);
        }
    }

    AxiMaster master{"master", clock};
    Smmu smmu;
    Memory memory{"memory", {Address{}, mebibyte, nanoseconds(10), nanoseconds(10)}, clock};
};

TEST_CASE("an SMMU passes a hit in a cycle, and holds a miss and all behind it for its miss time") {
    const std::uint64_t miss = GENERATE(0, 50);
    SmmuBench bench(GENERATE(each_pace()), {.miss_time = nanoseconds(miss)});
    bench.write_pages({0, 0, 1, 0});
    bench.run_to(Cycle{30});
    if (miss != 0) {
        CHECK(roots_of_hang({&bench.smmu, &bench.memory}).empty());
        CHECK_THAT(holdup_of({&bench.smmu, &bench.memory}, bench.smmu), Catch::Contains("its walk has not ended"));
    }
    bench.run_to(Cycle{200});
    // Sent on edge 1, with two hops each way and the memory's 10 cycles.
    CHECK(bench.master.replied_at ==
          std::vector{Cycle{15 + miss}, Cycle{16 + miss}, Cycle{17 + 2 * miss}, Cycle{18 + 2 * miss}});
    CHECK(counter(bench.smmu, "hits") == 2);
    CHECK(counter(bench.smmu, "misses") == 2);
    CHECK(counter(bench.smmu, "walk_cycles") == 2 * miss);
}

TEST_CASE("a ring misses once for each page if the cache holds it, and otherwise on every lap") {
    constexpr std::uint64_t ring = 64 * kibibyte;
    constexpr std::uint64_t laps = 3;
    const auto [entries, page_size, misses] = GENERATE(table<std::uint32_t, std::uint64_t, std::uint64_t>(
        {{16, 4096, 16}, {15, 4096, 16 * laps}, {3, 16384, 4 * laps}, {1, 65536, 1}}));
    SmmuBench bench(GENERATE(each_pace()), {entries, page_size, nanoseconds(20)});
    constexpr std::uint64_t bursts = laps * ring / 1024;
    for (std::uint64_t burst = 0; burst < bursts; ++burst) {
        bench.master.write(Address{burst * 1024 % ring}, 1);
    }
    bench.run_to(Cycle{2000});
    CHECK(counter(bench.smmu, "misses") == misses);
    CHECK(counter(bench.smmu, "hits") == bursts - misses);
    REQUIRE(bench.master.replied_at.size() == bursts);
    CHECK(bench.master.replied_at.back() == Cycle{14 + bursts + 20 * misses});
}

TEST_CASE("an SMMU replaces the page that has gone longest without use, and a reset empties it") {
    SmmuBench bench(GENERATE(each_pace()), {.entries = 2, .miss_time = nanoseconds(5)});
    bench.write_pages({0, 1, 0, 2, 0});
    bench.run_to(Cycle{100});
    CHECK(counter(bench.smmu, "misses") == 3);
    bench.smmu.reset();
    bench.write_pages({0});
    bench.run_to(Cycle{200});
    CHECK(counter(bench.smmu, "misses") == 4);
}

TEST_CASE("reads and writes share an SMMU's one walker and one entry, and both get through") {
    SmmuBench bench(GENERATE(each_pace()), {.entries = 1, .miss_time = nanoseconds(50)});
    bench.master.write(Address{0}, 2);
    bench.master.read(Address{2 * mebibyte}, 1);
    bench.master.read(Address{8}, 1);
    bench.run_to(Cycle{300});
    CHECK(bench.master.replied_at == std::vector{Cycle{16 + 50}, Cycle{15 + 100}, Cycle{16 + 150}});
    CHECK(bench.master.responses == std::vector{AxiResponse::Okay, AxiResponse::DecodeError, AxiResponse::Okay});
    CHECK(bench.master.first_bytes.back() == 2);
}

}  // namespace
}  // namespace tracefab::test
