#include "tracefab/tmc/etf.hpp"

#include "models/tmc/tmc_bench.hpp"

namespace tracefab::test {
namespace {

struct EtfBench : TmcBench<Etf, EtfParams> {
    explicit EtfBench(const SchedulerParams& pace) : TmcBench(pace, {{}, 512}) {
        device.out.bind(sink.in);
        sink.attach(ledger);
        sink.ready = [this](Cycle /*cycle*/) { return sink_ready; };
    }
    ~EtfBench() { audit(); }

    bool sink_ready = true;
    RecordingSink sink{"sink", clock};
};

TEST_CASE("a hardware FIFO sends a frame's bytes in four beats, from the edge after it is stored") {
    EtfBench bench(GENERATE(each_pace()));
    CHECK(bench.read(management::devid) == 0x380);
    CHECK(bench.read(management::devtype) == 0x32);
    bench.start(tmc::Mode::HardwareFifo);
    bench.source.queue(some_id, payload_of(64) / 4, 4, Cycle{10});
    bench.run_to(Cycle{200});
    CHECK(bench.read(tmc::rrd) == tmc::no_data);
    bench.run_to(Cycle{400});
    // The fourth beat is sent on edge 13 and stored on 14; the first leaves on 15.
    CHECK(bench.sink.cycles() == edges(16, 64ULL * 4));
    CHECK(bench.sink.bytes_of(some_id) == pattern_between(0, payload_of(64)));
    CHECK(counter(bench.source, "out_stall_cycles") == 0);
}

TEST_CASE("a full hardware FIFO stalls its source, and a stop waits until it has drained") {
    EtfBench bench(GENERATE(each_pace()));
    bench.sink_ready = false;
    bench.start(tmc::Mode::HardwareFifo);
    bench.send(200);
    CHECK(bench.read(tmc::sts) == tmc::full.mask());
    // 32 frames in the RAM, one on its way out and one waiting; then the input's two beats.
    CHECK(bench.source.sent_at.size() == divide_up(payload_of(34), 4) + 2);

    bench.request_stop();
    bench.sink_ready = true;
    bench.run_for(Cycle{100});
    bench.sink_ready = false;
    bench.run_for(Cycle{100});
    CHECK(bench.device.state() == Tmc::State::Stopping);
    CHECK(bench.read(tmc::ffcr) == (formatting | tmc::stop_on_flush.mask()));
    bench.sink_ready = true;
    bench.wait_until_ready();
    bench.run_for(one_cycle);
    CHECK(bench.read(tmc::sts) == (at_rest | tmc::empty.mask()));
    CHECK(bench.sink.bytes_of(some_id) == pattern_between(0, 800));
}

TEST_CASE("a flush from downstream empties a hardware FIFO and its sources, and does not stop it") {
    EtfBench bench(GENERATE(each_pace()));
    bench.start(tmc::Mode::HardwareFifo, formatting | tmc::stop_on_flush.mask());
    bench.send(2);
    CHECK(bench.sink.arrivals.empty());
    const Cycle asked = bench.clock.cycle();
    bench.sink.flush();
    bench.sink.in.request_sync();
    bench.run_for(Cycle{50});
    // An edge each to reach the ETF, the source and the ETF again; then two beats, and an edge to reach the sink.
    CHECK(bench.sink.flushed_at == std::vector{asked + Cycle{3 + 2 + 1}});
    CHECK(bench.sink.bytes_of(some_id) == pattern_between(0, 8));
    CHECK(bench.source.sync_seen_at == std::vector{asked + Cycle{2}});
    CHECK(bench.device.state() == Tmc::State::Running);
}

TEST_CASE("an ETF that is not forwarding acknowledges a flush from downstream at once") {
    EtfBench bench(GENERATE(each_pace()));
    if (GENERATE(true, false)) {
        bench.start();
    }
    bench.run_to(Cycle{10});
    bench.sink.flush();
    bench.run_to(Cycle{50});
    CHECK(bench.sink.flushed_at == std::vector{Cycle{12}});
    CHECK(bench.source.flush_seen_at.empty());
}

TEST_CASE("DrainBuffer sends a stopped circular buffer on, from its first ID") {
    EtfBench bench(GENERATE(each_pace()));
    bench.start();
    bench.source.queue(some_id, payload_of(34), 1);
    bench.set_control(tmc::drain_buffer);
    bench.stop();
    CHECK(bench.sink.arrivals.empty());
    bench.set_control(tmc::drain_buffer);
    CHECK(bench.device.state() == Tmc::State::Draining);
    CHECK(bench.read(tmc::sts) == mask_of(tmc::full, tmc::formatter_empty));
    CHECK_FALSE(tmc::drain_buffer.is_set(bench.read(tmc::ffcr)));
    // Frames 3 to 7 have no ID and the last is null: those take an edge each.
    CHECK(bench.wait_until_ready() == 5 + 26 * 4 + 1);
    CHECK(bench.device.state() == Tmc::State::Stopped);
    CHECK(bench.sink.bytes_of(some_id) == pattern_between(payload_of(8), payload_of(34)));
    CHECK(bench.ledger.audit().lost_to(Loss::Wrap) == payload_of(8));
}

TEST_CASE("disabling a hardware FIFO early loses what it holds, without waiting for its output") {
    EtfBench bench(GENERATE(each_pace()));
    bench.sink_ready = false;
    bench.start(tmc::Mode::HardwareFifo);
    bench.send(50);
    bench.sink.flush();
    bench.run_for(Cycle{10});
    bench.write(tmc::ctl, 0);
    CHECK(bench.wait_until_ready() == 1);
    CHECK(bench.ledger.audit().lost_to(Loss::DisabledEarly) == 200 - 8);

    bench.sink_ready = true;
    bench.start(tmc::Mode::HardwareFifo);
    bench.send(10);
    bench.stop();
    CHECK(bench.sink.flushed_at.size() == 1);
    CHECK(bench.ledger.audit().delivered == 8 + 40);
}

}  // namespace
}  // namespace tracefab::test
