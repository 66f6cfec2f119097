// Random traffic and random register writes, at every pace.
#include <array>
#include <random>

#include "models/riscv/links/ram_sink_bench.hpp"
#include "tracefab/riscv/atb_bridge.hpp"
#include "tracefab/riscv/funnel.hpp"

namespace tracefab::test {
namespace {

RvRamSinkParams sink_for(std::uint64_t seed) {
    return {.memory_width = 32U << seed % 3,
            .fifo_size = 32U << seed % 5,
            .outstanding_writes = 1U + static_cast<unsigned>(seed % 4),
            .stall_on_wrap = seed % 7 == 0};
}

/// Three sources, one on a slower clock, feed a RAM sink through two funnels. Two more feed an ATB through a third
/// funnel and a bridge.
struct RandomLinks : RamSinkBench {
    static constexpr std::uint64_t duration = 1500;

    RandomLinks(const SchedulerParams& pace, std::uint64_t seed)
        : RamSinkBench(pace, sink_for(seed)),
          bridge("bridge", {.out_width = 8U << seed % 5, .fifo_size = 32}, clock),
          random(seed) {
        sources[0].out.bind(inner.input(0));
        sources[1].out.bind(inner.input(1));
        inner.out.bind(outer.input(0));
        sources[2].out.bind(outer.input(2));
        outer.out.bind(sink.in);
        sink.axi.bind(memory.add_port());
        sources[3].out.bind(cluster.input(0));
        sources[4].out.bind(cluster.input(1));
        cluster.out.bind(bridge.in);
        bridge.out.bind(atb.in);
        atb.ready = ready_at_random(seed, 60);
        std::vector<Component*> all{&inner, &outer, &cluster, &bridge, &sink, &memory, &atb};
        for (MessageSource& source : sources) {
            all.push_back(&source);
        }
        begin(all);
        for (Component* link : links) {
            write(*link, 0, is_enabled | 0x1000);
        }
        for (unsigned tag = 0; tag < sources.size(); ++tag) {
            for (std::uint64_t at = 0; at < duration / 3; at += random() % 12) {
                const std::size_t size = 2 + random() % 25;
                sources[tag].queue(message(tag, size), Cycle{at}, Cycle{random() % 3});
            }
        }
    }

    void meddle() {
        Component& link = *links[random() % links.size()];
        constexpr std::array controls{0U, is_active, is_enabled, is_enabled, is_enabled, is_enabled};
        const std::uint32_t control = controls[random() % controls.size()];
        switch (random() % 6) {
            case 0: write(link, 0x008, random() % 4 == 0 ? 1 : 0); break;
            case 1: atb.flush(); break;
            case 2: write(sink, 0, control | mode); break;
            case 3: {
                const std::array bases{std::uint64_t{0}, memory_base, memory_base + memory_size - 128};
                const std::uint64_t base = bases[random() % bases.size()];
                start(base, 400, random() % 3 == 0 ? stop_on_wrap : 0);
                break;
            }
            default: write(link, 0, control | 0x1000);
        }
    }

    /// Appends all that software or a report could see.
    void observe(std::vector<std::uint64_t>& seen) {
        for (Component* link : links) {
            seen.push_back(read(*link, 0));
        }
        seen.insert(seen.end(), {read(sink, 0), read_wide(ram_wp), roots_of_hang(parts).size()});
        for (const Component* part : parts) {
            for (const Counter& each : part->counters()) {
                seen.push_back(each.value);
            }
        }
        const ByteAccount account = ledger.audit();
        seen.insert(seen.end(), account.lost.begin(), account.lost.end());
    }

    /// Whether `bytes` is just the messages of some sources, each whole and in order, and then idles.
    bool interleaves(const Bytes& bytes, std::initializer_list<unsigned> tags) const {
        std::array<Bytes, 5> found;
        for (auto at = bytes.begin(); at != bytes.end() && *at != 0xFF;) {
            const auto last = std::find_if(at, bytes.end(), [](std::uint8_t byte) { return byte % 4 == 3; });
            if (last == bytes.end() || *at / 4U >= found.size()) {
                return false;
            }
            Bytes& stream = found[*at / 4U];
            stream.insert(stream.end(), at, last + 1);
            at = last + 1;
        }
        return std::all_of(tags.begin(), tags.end(), [&](unsigned tag) { return found[tag] == sources[tag].queued; });
    }

    ClockDomain slow{scheduler, megahertz(400)};
    std::array<MessageSource, 5> sources{{{"s0", clock}, {"s1", slow}, {"s2", clock}, {"s3", slow}, {"s4", clock}}};
    RvFunnel inner{"inner", {}, clock};
    RvFunnel outer{"outer", {.inputs = 3}, clock};
    RvFunnel cluster{"cluster", {}, clock};
    RvAtbBridge bridge;
    RecordingSink atb{"atb", clock};
    std::array<Component*, 4> links{&inner, &outer, &cluster, &bridge};
    std::mt19937_64 random;
};

TEST_CASE("RISC-V links deliver every message whole and in order") {
    const auto seed = GENERATE(range<std::uint64_t>(0, 10));
    RandomLinks fabric({Pace::RunAhead, seed + 1}, seed);
    fabric.start(seed % 2 == 0 ? 0 : memory_base, 16 * kibibyte);
    fabric.run_to(Cycle{RandomLinks::duration});
    fabric.atb.flush();
    REQUIRE(fabric.stop());
    fabric.run_for(Cycle{10'000});
    CHECK(fabric.interleaves(fabric.contents(fabric.read_wide(ram_wp) - fabric.buffer_base), {0, 1, 2}));
    CHECK(fabric.interleaves(fabric.atb.bytes_of(some_id), {3, 4}));
    CHECK(fabric.ledger.audit().total_lost() == 0);
}

TEST_CASE("RISC-V links do the same at every pace whatever software does, and can always be stopped") {
    const auto seed = GENERATE(range<std::uint64_t>(0, 40));
    const auto history = [seed](const SchedulerParams& pace) {
        RandomLinks fabric(pace, seed);
        std::vector<std::uint64_t> seen;
        while (fabric.clock.cycle() < Cycle{RandomLinks::duration}) {
            fabric.meddle();
            fabric.run_for(Cycle{1 + fabric.random() % 40});
            fabric.observe(seen);
        }
        for (Component* link : fabric.links) {
            RandomLinks::write(*link, 0, is_active);
        }
        fabric.mode &= ~stop_on_wrap;
        REQUIRE(fabric.stop());
        fabric.run_for(Cycle{5000});
        for (Component* link : fabric.links) {
            REQUIRE(RandomLinks::read(*link, 0) == (is_active | is_empty));
        }
        for (const Cycle cycle : fabric.atb.cycles()) {
            seen.push_back(cycle.count());
        }
        for (const Cycle cycle : fabric.atb.flushed_at) {
            seen.push_back(cycle.count());
        }
        return seen;
    };
    CAPTURE(seed);
    const std::vector<std::uint64_t> lockstep = history({Pace::Lockstep, seed + 1});
    CHECK((history({Pace::Sleep}) == lockstep));
    CHECK((history({Pace::RunAhead, seed + 2}) == lockstep));
}

}  // namespace
}  // namespace tracefab::test
