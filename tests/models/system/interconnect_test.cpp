#include "tracefab/system/interconnect.hpp"

#include "models/support/waiting.hpp"
#include "models/system/axi_master.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::test {
namespace {

using BusParams = InterconnectParams;
using Responses = std::vector<AxiResponse>;

constexpr Address ram{0x1000};
constexpr Address hole{0x8000};

// With the default latency of 50 cycles, before a memory with one of 10.
/// An edge to send, the beats in, the latency, the beats out, memory's latency, and two edges back.
constexpr std::uint64_t write_trip(std::uint64_t beats) {
    return 1 + beats + 50 + beats + 10 + 2;
}
/// To the first beat. The read is stored whole on its way back.
constexpr std::uint64_t read_trip(std::uint64_t beats) {
    return 2 + 50 + 1 + 10 + beats + 1;
}
/// How long a burst of one beat holds its slot.
constexpr std::uint64_t slot_cycles = 50 + 10 + 2;

struct BusBench : Bench {
    explicit BusBench(const SchedulerParams& pace, const BusParams& params = {}, std::uint64_t bus_megahertz = 1000)
        : Bench(pace), bus_clock(scheduler, megahertz(bus_megahertz)), bus("bus", params, bus_clock) {
        master.axi.bind(bus.add_port());
        other.axi.bind(bus.add_port());
        bus.out.bind(memory.add_port());
    }

    Texts hang() { return roots_of_hang({&bus, &memory}); }

    ClockDomain bus_clock;
    AxiMaster master{"master", clock};
    AxiMaster other{"other", clock};
    Interconnect bus;
    Memory memory{"memory", {ram, mebibyte, nanoseconds(10), nanoseconds(10)}, clock};
};

TEST_CASE("an interconnect stores a burst whole, delays it, and brings back its answer and data") {
    BusBench bench(GENERATE(each_pace()));
    bench.master.write(ram, 4);
    bench.run_to(Cycle{100});
    CHECK(bench.master.replied_at == edges(write_trip(4), 1));
    bench.other.read(ram + 8, 3);
    bench.run_to(Cycle{200});
    CHECK(bench.other.replied_at == edges(100 + read_trip(3), 3));
    CHECK(bench.other.first_bytes == std::vector<std::uint8_t>{2, 3, 4});
    CHECK(counter(bench.bus, "longest_write_ns") == write_trip(4) - 3);
}

TEST_CASE("a narrow interconnect takes several cycles for each beat") {
    const std::uint32_t width = GENERATE(16, 32, 64, 256);
    const std::uint64_t per_beat = divide_up(64, width);
    BusBench bench(GENERATE(each_pace()), {.width = width});
    for (int burst = 0; burst < 5; ++burst) {
        bench.master.write(ram, 4);
    }
    bench.run_to(Cycle{200});
    CHECK(bench.master.replied_at == edges(write_trip(4) + 4 * (per_beat - 1), 5, 4 * per_beat));
    bench.other.read(ram, 4);
    bench.other.read(ram, 4);
    bench.run_to(Cycle{400});
    CHECK(bench.other.replied_at == edges(200 + read_trip(4), 8, per_beat));
}

TEST_CASE("an interconnect completes as many bursts per round trip as it has slots") {
    const std::uint32_t slots = GENERATE(1, 2, 5);
    BusBench bench(GENERATE(each_pace()), {.slots = slots});
    for (int burst = 0; burst < 20; ++burst) {
        bench.master.write(ram, 1);
    }
    bench.run_to(Cycle{2000});
    for (std::uint64_t burst = 0; burst < 20; ++burst) {
        REQUIRE(bench.master.replied_at.at(burst).count() ==
                write_trip(1) + burst / slots * slot_cycles + burst % slots);
    }
    CHECK(counter(bench.bus, "peak_slots") == slots);
}

TEST_CASE("a read waits for a write's slot unless reads have their own") {
    const std::uint32_t read_slots = GENERATE(0, 1);
    BusBench bench(GENERATE(each_pace()), {.slots = 1, .read_slots = read_slots});
    bench.master.write(ram, 1);
    bench.other.read(ram, 1);
    bench.other.read(ram, 1);
    bench.run_to(Cycle{300});
    // One address is taken on an edge.
    CHECK(bench.other.replied_at == edges(read_trip(1) + (read_slots == 0 ? slot_cycles : 1), 2, slot_cycles));
}

TEST_CASE("a quick write overtakes a slow read unless answers are in order") {
    const bool in_order = GENERATE(false, true);
    BusBench bench(GENERATE(each_pace()),
                   {.ordering = in_order ? BusParams::Ordering::InOrder : BusParams::Ordering::PerChannel,
                    .read_latency = nanoseconds(50 + 300)});
    bench.master.read(ram, 1);
    bench.other.write(ram, 1);
    bench.run_to(Cycle{500});
    CHECK(bench.master.replied_at == edges(read_trip(1) + 300, 1));
    CHECK(bench.other.replied_at == edges(in_order ? read_trip(1) + 300 + 1 : write_trip(1) + 1, 1));
}

TEST_CASE("arbitration gives the slot to each in turn, or to writes or reads first") {
    using enum BusParams::Arbitration;
    const auto [arbitration, first_write, first_read, step] = GENERATE(table<BusParams::Arbitration, int, int, int>(
        {{RoundRobin, 0, 1, 2}, {WritesFirst, 0, 3, 1}, {ReadsFirst, 3, 0, 1}}));
    BusBench bench(GENERATE(each_pace()), {.slots = 1, .arbitration = arbitration});
    for (int burst = 0; burst < 3; ++burst) {
        bench.master.write(ram, 1);
        bench.other.read(ram, 1);
    }
    bench.run_to(Cycle{500});
    CHECK(bench.master.replied_at == edges(write_trip(1) + first_write * slot_cycles, 3, step * slot_cycles));
    CHECK(bench.other.replied_at == edges(read_trip(1) + first_read * slot_cycles, 3, step * slot_cycles));
}

TEST_CASE("two ports take turns at the write slots, whatever goes on in the read slots") {
    BusBench bench(GENERATE(each_pace()), {.slots = 1, .read_slots = 1, .read_latency = nanoseconds(5)});
    for (int burst = 0; burst < 40; ++burst) {
        bench.master.write(ram, 1);
        bench.other.write(ram, 1);
        bench.other.read(ram, 1);
    }
    bench.run_to(Cycle{write_trip(1) + 9 * slot_cycles + 10});
    CHECK(bench.master.replied_at.size() == 5);
}

std::vector<std::uint64_t> jitters(const SchedulerParams& pace, std::uint32_t seed) {
    BusBench bench(pace, {.slots = 1, .jitter = nanoseconds(8), .seed = seed});
    for (int burst = 0; burst < 100; ++burst) {
        bench.master.write(ram, 1);
    }
    bench.run_to(Cycle{8000});
    std::vector<std::uint64_t> added;
    for (std::size_t burst = 1; burst < 100; ++burst) {
        added.push_back((bench.master.replied_at.at(burst) - bench.master.replied_at[burst - 1]).count() - slot_cycles);
    }
    return added;
}

TEST_CASE("jitter spans its bound, and follows from the seed alone") {
    const std::vector<std::uint64_t> added = jitters(GENERATE(each_pace()), 1);
    // Latencies are rounded up to whole cycles.
    CHECK(*std::min_element(added.begin(), added.end()) <= 1);
    CHECK(*std::max_element(added.begin(), added.end()) == 8);
    CHECK(added == jitters({}, 1));
    CHECK(added != jitters({}, 2));
}

TEST_CASE("competing writes take their share of the write path, and competing reads none of it") {
    const std::uint64_t reads = GENERATE(0, 250, 1000);
    BusBench bench(
        GENERATE(each_pace()),
        {.width = 64, .traffic_period = nanoseconds(128), .traffic_burst = 512, .traffic_reads = Thousandths{reads}});
    constexpr std::uint64_t cycles = 32'000;
    for (std::uint64_t burst = 0; burst < cycles / 16; ++burst) {
        bench.master.write(ram, 16);
    }
    bench.run_to(Cycle{cycles});
    const double share = 0.5 * static_cast<double>(1000 - reads) / 1000;
    CHECK(static_cast<double>(counter(bench.memory, "bytes_written")) ==
          Approx((1 - share) * 8 * cycles).epsilon(0.05));
    CHECK(static_cast<double>(counter(bench.bus, "competing_bursts")) == Approx(cycles / 128.0).margin(1));
}

TEST_CASE("competing traffic that nothing meets takes no ticks, and is as in lockstep when something does") {
    // Its bursts overlap only with the shorter period.
    const std::uint64_t period = GENERATE(40, 400);
    const Time jitter = nanoseconds(GENERATE(0, 100));
    constexpr std::uint64_t idle = 100'010;
    const auto history = [&](Pace pace) {
        BusBench bench({pace}, {.jitter = jitter, .traffic_period = nanoseconds(period)});
        std::vector<std::uint64_t> seen;
        for (std::uint64_t round = 1; round <= 3; ++round) {
            // Both masters tick on every edge.
            const auto other_ticks = [&] { return bench.scheduler.ticks() - 2 * bench.clock.cycle().count(); };
            const std::uint64_t before = other_ticks();
            bench.run_to(Cycle{round * idle});
            CHECK((pace == Pace::Lockstep || other_ticks() - before < 20));
            if (round == 2) {
                CHECK(counter(bench.bus, "competing_bursts") == round * idle / period);
            }
            bench.master.write(ram, 16);
            bench.master.read(ram, 4);
            bench.run_for(Cycle{1000});
            for (const AxiTransaction& each : bench.master.axi.recent()) {
                seen.push_back(each.answered.count());
            }
        }
        seen.push_back(counter(bench.bus, "peak_slots"));
        return seen;
    };
    CHECK(history(Pace::RunAhead) == history(Pace::Lockstep));
}

TEST_CASE("nothing moves in a stall, which is a hang only if stalls leave no gap") {
    const std::uint64_t period = GENERATE(0, 1000, 200);
    BusBench bench(GENERATE(each_pace()),
                   {.stall_at = nanoseconds(100), .stall_time = nanoseconds(200), .stall_period = nanoseconds(period)});
    for (const std::uint64_t start : {0, 150, 1150}) {
        bench.run_to(Cycle{start});
        bench.master.write(ram, 1);
        bench.run_for(Cycle{10});
        CHECK(bench.hang().empty() == (period != 200 || start == 0));
    }
    bench.run_to(Cycle{2000});
    std::vector<Cycle> expected{Cycle{write_trip(1)}};
    if (period != 200) {
        // Unstalled, the address is taken on the second edge.
        expected.emplace_back(300 - 2 + write_trip(1));
        expected.emplace_back((period != 0 ? 1300 - 2 : 1150) + write_trip(1));
    }
    CHECK(bench.master.replied_at == expected);
}

TEST_CASE("a hole gives a decode error in its turn, or no answer and so blocks all behind it") {
    const bool is_silent = GENERATE(false, true);
    BusBench bench(GENERATE(each_pace()),
                   {.hole_base = hole,
                    .hole_size = 4096,
                    .hole_response = is_silent ? BusParams::HoleResponse::Silence : BusParams::HoleResponse::Error});
    for (const Address address : {Address{raw(hole) - 8}, hole + 4088, hole + 4096}) {
        bench.master.write(address, 1);
    }
    bench.other.read(hole, 2);
    bench.run_to(Cycle{200});
    using enum AxiResponse;
    CHECK(bench.master.responses == (is_silent ? Responses{Okay} : Responses{Okay, DecodeError, Okay}));
    CHECK(bench.other.responses == Responses(is_silent ? 0 : 2, DecodeError));
    CHECK(bench.hang() == (is_silent ? Texts{"bus cannot finish its oldest write: nothing answers at 0x8ff8",
                                             "bus cannot finish its oldest read: nothing answers at 0x8000"}
                                     : Texts{}));
    std::array<std::uint8_t, 1> byte{};
    CHECK_FALSE(bench.master.axi.peek(hole, byte));
    CHECK(bench.master.axi.peek(hole + 4096, byte));
    CHECK(byte[0] == 1);
}

TEST_CASE("an interconnect that locks up serves reads and writes apart, fails them together, and is then dead") {
    BusBench bench(GENERATE(each_pace()), {.read_write_overlap = BusParams::Overlap::LocksUp});
    for (const auto& [writes, reads] : {std::pair{true, false}, {false, true}, {true, true}, {true, false}}) {
        CHECK(bench.hang().empty());
        if (writes) {
            bench.master.write(ram, 1);
        }
        if (reads) {
            bench.other.read(ram, 1);
        }
        bench.run_for(Cycle{100});
    }
    CHECK(bench.master.responses == Responses{AxiResponse::Okay, AxiResponse::SlaveError});
    CHECK(bench.other.responses == bench.master.responses);
    CHECK(counter(bench.memory, "bytes_written") == 8);
    CHECK(bench.hang() ==
          Texts{"bus cannot finish its oldest write: it locked up when a read and a write met at 203 ns"});
}

TEST_CASE("interconnects can be chained, and each adds its delay") {
    BusBench bench(GENERATE(each_pace()));
    AxiMaster far("far", bench.clock);
    Interconnect outer("outer", {}, bench.clock);
    far.axi.bind(outer.add_port());
    outer.out.bind(bench.bus.add_port());
    far.write(ram, 4);
    bench.run_to(Cycle{200});
    CHECK(far.replied_at == edges(write_trip(4) + 4 + 50 + 1, 1));
    far.read(ram + 8, 2);
    bench.run_to(Cycle{400});
    CHECK(far.first_bytes == std::vector<std::uint8_t>{2, 3});
}

TEST_CASE("an interconnect on a slower clock moves a beat on each of its own edges") {
    BusBench bench(GENERATE(each_pace()), {}, 250);
    for (int burst = 0; burst < 10; ++burst) {
        bench.master.write(ram, 4);
    }
    bench.run_to(Cycle{400});
    // Beats enter at 4 to 16 ns, wait 13 cycles and leave at 68 to 80. Memory answers at 91, and the bus at 92.
    CHECK(bench.master.replied_at == edges(93, 10, 16));
}

TEST_CASE("an initiator remembers its last eight bursts, and keeps one that is never answered") {
    BusBench bench(GENERATE(each_pace()),
                   {.hole_base = hole, .hole_size = 4096, .hole_response = BusParams::HoleResponse::Silence});
    bench.master.read(hole, 1);
    for (std::uint64_t burst = 0; burst < 20; ++burst) {
        bench.run_for(Cycle{100});
        bench.master.write(ram + burst * 16, 2);
    }
    bench.run_for(Cycle{100});
    const std::span<const AxiTransaction> recent = bench.master.axi.recent();
    REQUIRE(recent.size() == 8);
    CHECK(recent.front().answered == Time::never());
    CHECK(recent.back().address == ram + 19ULL * 16);
    CHECK(recent.back().bytes == 16);
    CHECK(recent.back().issued == nanoseconds(2001));
    CHECK(recent.back().answered == nanoseconds(2000 + write_trip(2) - 1));
}

}  // namespace
}  // namespace tracefab::test
