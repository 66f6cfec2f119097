#include "tracefab/tmc/etr.hpp"

#include "models/tmc/tmc_bench.hpp"
#include "tracefab/system/axi_responder.hpp"
#include "tracefab/system/sparse_memory.hpp"

namespace tracefab::test {
namespace {

/// A memory that logs its write bursts.
class BurstLog final : public Component {
public:
    BurstLog(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {}

    AxiResponder responder{"axi", *this,
                           [this](Address address, std::span<std::uint8_t> bytes) {
                               contents.read(address, bytes);
                               return true;
                           },
                           [this](AxiBurst& burst, Cycle edge) { serve(burst, edge); }};
    SparseMemory contents;
    Cycle latency{20};
    AxiResponse response = AxiResponse::Okay;
    std::vector<std::uint32_t> beats;
    std::vector<Cycle> ends;

private:
    Cycle tick(Cycle cycle) override { return responder.tick(cycle); }
    void serve(AxiBurst& burst, Cycle edge) {
        if (burst.is_write) {
            contents.write(burst.address, burst.bytes());
            beats.push_back(burst.beats);
            ends.push_back(edge);
        } else {
            contents.read(burst.address, burst.bytes());
        }
        burst.response = response;
        responder.respond(burst, edge + latency);
    }
};

struct EtrBench : TmcBench<Etr, EtrParams> {
    explicit EtrBench(const SchedulerParams& pace, const EtrParams& params = {}) : TmcBench(pace, params) {
        device.axi.bind(memory.responder.port);
        place(0, 64 * kibibyte);
        limit_bursts(16);
    }
    ~EtrBench() { audit(); }

    void place(std::uint32_t offset, std::uint32_t size) {
        base = Address{0x12'8000'0000} + offset;
        write(tmc::dbahi, 0x12);
        write(tmc::dbalo, 0x8000'0000 + offset);
        write(tmc::rsz, size / tmc::word_size);
    }
    void limit_bursts(std::uint32_t beats) { write(tmc::axictl, tmc::axi_longest_burst.of(beats - 1)); }
    Bytes buffer(std::uint64_t size) const {
        Bytes bytes(size);
        memory.contents.read(base, bytes);
        return bytes;
    }

    Address base{};
    BurstLog memory{"memory", clock};
};

TEST_CASE("an ETR is ready only when its last write has been answered") {
    EtrBench bench(GENERATE(each_pace()));
    CHECK(bench.read(management::devid) == 0x2B40);
    CHECK(management::non_secure_invasive.get(bench.read(management::authstatus)) == 3);
    bench.start();
    bench.send(10);
    CHECK(bench.memory.beats.empty());
    // The flush, eight beats, an edge to reach memory, its latency, and an edge back.
    CHECK(bench.stop() == 3 + 8 + 1 + 20 + 1);
    CHECK(bench.read(tmc::sts) == at_rest);
    CHECK(bench.read(tmc::rwp) == 0x8000'0040);
    CHECK(bench.read(tmc::rwphi) == 0x12);
    CHECK(bench.read(tmc::rrp) == 0x8000'0000);
    CHECK(deformat(bench.buffer(64)) == pattern_between(0, 40));
    CHECK(bench.ledger.audit().in_flight_at.at("memory") == 40);
}

TEST_CASE("a burst ends at AXICTL's limit, at a 4 KiB boundary and at the end of the buffer") {
    EtrBench bench(GENERATE(each_pace()));
    bench.place(4096 - 160, 320);
    bench.limit_bursts(12);
    bench.start();
    bench.source.queue(some_id, payload_of(27), 1);
    bench.stop();
    CHECK(bench.memory.beats == std::vector<std::uint32_t>{12, 8, 12, 8, 12, 4});
    CHECK(bench.read(tmc::sts) == (at_rest | tmc::full.mask()));
    CHECK(bench.read(tmc::rwp) == 0x8000'0000 + 4096 - 160 + 128);
    CHECK(bench.ledger.audit().lost_to(Loss::Wrap) == payload_of(8));
    Bytes frames = bench.buffer(320);
    std::rotate(frames.begin(), frames.begin() + 128, frames.end());
    CHECK(deformat(frames) == pattern_between(payload_of(8), payload_of(27)));
}

TEST_CASE("an ETR's throughput is its outstanding bursts per round trip, up to a beat per cycle") {
    const std::uint32_t outstanding = GENERATE(1, 2, 4, 8);
    EtrBench bench(GENERATE(each_pace()), {{.width = 128}, 128, outstanding});
    bench.memory.latency = Cycle{100};
    bench.start();
    bench.source.queue(some_id, 500, 16);
    bench.stop();
    const std::uint64_t round_trip = 16 + 100 + 1;
    for (std::size_t burst = 8; burst < 40; ++burst) {
        const Cycle taken = bench.memory.ends.at(burst + outstanding) - bench.memory.ends[burst];
        REQUIRE(taken.count() == std::max<std::uint64_t>(round_trip, outstanding * 16ULL));
    }
    CHECK(deformat(bench.buffer(stored_size(8000))) == pattern_between(0, 8000));
}

TEST_CASE("every memory width, write buffer and burst limit stores the same frames") {
    const std::uint32_t width = GENERATE(32, 64, 128, 256);
    const std::uint32_t entries = GENERATE(4, 8, 32);
    const std::uint32_t longest = GENERATE(1, 3, 16);
    EtrBench bench({}, {{.memory_width = width}, entries});
    bench.limit_bursts(longest);
    bench.start();
    bench.send(300);
    bench.stop();
    const std::uint64_t size = round_up(stored_size(1200), width / 8);
    CHECK(counter(bench.device, "bytes_written") == size);
    CHECK(*std::max_element(bench.memory.beats.begin(), bench.memory.beats.end()) == std::min(entries, longest));
    CHECK(deformat(bench.buffer(size)) == pattern_between(0, 1200));
    FrameNames names;
    bench.ledger.memory().copy(bench.base + 8 * frame_size, 8, names);
    REQUIRE(names.ranges == std::vector<ByteRange>{{payload_of(8), payload_of(8), EncoderId{1}}});
    bench.ledger.deliver(names.ranges[0]);
}

TEST_CASE("an ETR's RRD reads memory through AXI, and a peek at it takes no time and pops nothing") {
    EtrBench bench(GENERATE(each_pace()));
    bench.start();
    bench.send(10);
    CHECK(bench.debug_read(tmc::rrd) == tmc::no_data);
    bench.stop();
    std::uint32_t peeked = 0;
    for (int repeat = 0; repeat < 3; ++repeat) {
        peeked = bench.debug_read(tmc::rrd);
    }
    CHECK(bench.read(tmc::rrp) == 0x8000'0000);
    const Time began = bench.scheduler.kernel_time();
    Bytes frames;
    bench.run_thread([&] { frames = bench.read_out(); });
    // For each of eight words: an edge to ask, one to reach memory, its latency, and one back.
    CHECK(bench.scheduler.kernel_time() - began == nanoseconds(8ULL * (3 + 20)));
    CHECK(frames == bench.buffer(64));
    CHECK(std::equal(frames.begin(), frames.begin() + 4, std::bit_cast<std::array<std::uint8_t, 4>>(peeked).begin()));
    CHECK(bench.ledger.audit().delivered == 40);
}

TEST_CASE("an ETR as a software FIFO overwrites nothing that has not been read") {
    EtrBench bench(GENERATE(each_pace()));
    bench.place(0, 256);
    bench.start(tmc::Mode::SoftwareFifo);
    bench.send(300);
    CHECK(bench.read(tmc::sts) == tmc::full.mask());
    bench.request_stop();
    Bytes frames;
    bench.run_thread(
        [&] {
            while (bench.read(tmc::sts) != (at_rest | tmc::empty.mask())) {
                bench.pop_words(frames);
                sc_core::wait(7, sc_core::SC_NS);
            }
        },
        microseconds(100));
    CHECK(deformat(frames) == pattern_between(0, 1200));
    CHECK(bench.ledger.audit().delivered == 1200);
}

TEST_CASE("RWD writes a disabled ETR's memory at RWP") {
    EtrBench bench(GENERATE(each_pace()));
    bench.write(tmc::rwphi, 0x12);
    bench.write(tmc::rwp, 0x8000'0000);
    bench.write(tmc::rwd, 0x04030201);
    bench.write(tmc::rwd, 0x08070605);
    bench.run_for(Cycle{50});
    CHECK(bench.buffer(9) == Bytes{1, 2, 3, 4, 5, 6, 7, 8, 0});
    CHECK(bench.read(tmc::rwp) == 0x8000'0008);
}

TEST_CASE("disabling an ETR early waits for the bursts on the bus, and loses the rest") {
    EtrBench bench(GENERATE(each_pace()));
    bench.memory.latency = Cycle{100};
    bench.start();
    bench.send(50);
    bench.write(tmc::ctl, 0);
    CHECK(bench.read(tmc::sts) == 0);
    bench.wait_until_ready();
    CHECK(bench.clock.cycle() == bench.memory.ends.at(0) + Cycle{101});
    CHECK(bench.read(tmc::rwp) == 0x8000'0080);
    CHECK(bench.ledger.audit().lost_to(Loss::DisabledEarly) == 200 - payload_of(8));
}

TEST_CASE("after an error response an ETR sets MemErr, discards its input, and can still be stopped") {
    EtrBench bench(GENERATE(each_pace()));
    bench.memory.response = AxiResponse::SlaveError;
    bench.start();
    bench.send(200);
    CHECK(bench.source.done());
    CHECK(bench.memory.beats.size() <= 2);
    // Nothing was stored, so it is also Empty, as a DragonBoard 410c reported.
    CHECK(bench.read(tmc::sts) == mask_of(tmc::memory_error, tmc::empty));
    bench.stop();
    CHECK_THROWS_WITH(bench.read(tmc::rrd), "bus error at RRD");
    CHECK(bench.ledger.audit().lost_to(Loss::BusError) == 800);

    bench.write(tmc::ctl, 0);
    bench.memory.response = AxiResponse::Okay;
    bench.start();
    bench.send(10);
    bench.stop();
    CHECK(bench.read(tmc::sts) == at_rest);
    CHECK(deformat(bench.buffer(64)) == pattern_between(800, 840));
}

}  // namespace
}  // namespace tracefab::test
