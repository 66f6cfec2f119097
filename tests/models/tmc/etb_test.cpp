// The ETB, and with it the state machine, flushes and triggers of every TMC.
#include "tracefab/tmc/etb.hpp"

#include "models/tmc/tmc_bench.hpp"

namespace tracefab::test {
namespace {

struct EtbBench : TmcBench<Etb, EtbParams> {
    explicit EtbBench(const SchedulerParams& pace, std::uint32_t memory_width = 64, bool sync_requests = false)
        : TmcBench(pace, {{.memory_width = memory_width, .sync_requests = sync_requests}, 512}) {}
    ~EtbBench() { audit(); }
};

TEST_CASE("an ETB goes from Disabled through Running and Stopped, and back") {
    EtbBench bench(GENERATE(each_pace()));
    CHECK(bench.read(management::devid) == 0x300);
    CHECK(bench.read(management::devtype) == 0x21);
    bench.write(tmc::rsz, 1);
    CHECK(bench.read(tmc::rsz) == 128);
    CHECK(bench.read(tmc::sts) == 0x0C);
    CHECK(bench.read(tmc::ffsr) == 0x2);
    bench.send(2);

    bench.start();
    CHECK(bench.read(tmc::sts) == 0x10);
    CHECK(bench.read(tmc::ffsr) == 0);
    bench.send(10);
    CHECK(bench.read(tmc::sts) == 0);
    CHECK(bench.read(tmc::rrd) == tmc::no_data);

    bench.request_stop();
    bench.run_for(one_cycle);
    CHECK(bench.read(tmc::ffsr) == 0x1);
    CHECK(bench.read(tmc::ffcr) == 0x1043);
    // After the request's edge, one for the source's answer and one to act on it.
    CHECK(bench.wait_until_ready() == 2);
    CHECK(bench.read(tmc::ffcr) == 0x1003);
    CHECK(bench.read(tmc::sts) == 0x0C);
    CHECK(bench.read(tmc::ffsr) == 0x2);
    CHECK(bench.read(tmc::rwp) == stored_size(40));
    bench.send(3);

    const Bytes frames = bench.read_out();
    CHECK(deformat(frames) == pattern_between(8, 48));
    CHECK(Bytes(frames.end() - frame_size, frames.end()) == Bytes(frame_size, 0));
    CHECK(bench.read(tmc::sts) == 0x1C);
    bench.write(tmc::ctl, 0);
    CHECK(bench.read(tmc::sts) == 0x0C);
    CHECK(bench.ledger.audit().delivered == 40);
    CHECK(bench.ledger.audit().lost_to(Loss::SinkStopped) == 8 + 12);
}

TEST_CASE("a stop waits for what the source holds, and for ever if it does not answer") {
    EtbBench bench(GENERATE(each_pace()));
    bench.start();
    bench.source.queue(some_id, 20);
    CHECK(bench.stop() == 20 + 1);
    CHECK(deformat(bench.read_out()) == pattern_between(0, 80));

    bench.write(tmc::ctl, 0);
    bench.start();
    bench.source.answers_flush = false;
    bench.send(5);
    bench.request_stop();
    bench.run_for(Cycle{1000});
    CHECK(bench.read(tmc::ffsr) == tmc::flush_in_progress.mask());
    bench.write(tmc::ctl, 0);
    CHECK(bench.device.state() == Tmc::State::Disabling);
    CHECK(bench.wait_until_ready() == 1);
    CHECK(bench.read(tmc::ffsr) == tmc::formatter_stopped.mask());
    CHECK(bench.ledger.audit().lost_to(Loss::DisabledEarly) == 20 - payload_of(1));
}

TEST_CASE("every length of trace comes back from every width of RAM") {
    const std::uint32_t width = GENERATE(32, 64, 128, 256);
    EtbBench bench({}, width);
    std::uint64_t sent = 0;
    for (unsigned bytes = 1; bytes <= 140; ++bytes) {
        bench.start();
        bench.source.queue(some_id, bytes, 1);
        bench.stop();
        const Bytes frames = bench.read_out();
        REQUIRE(frames.size() == round_up(stored_size(bytes), width / 8));
        REQUIRE(deformat(frames) == pattern_between(sent, sent + bytes));
        sent += bytes;
        bench.write(tmc::ctl, 0);
    }
    CHECK(bench.ledger.audit().delivered == sent);
}

TEST_CASE("a circular buffer wraps, and stays Full until the next enable") {
    EtbBench bench(GENERATE(each_pace()));
    bench.start();
    bench.source.queue(some_id, payload_of(32) - 1, 1);
    bench.run_for(Cycle{500});
    CHECK(bench.read(tmc::sts) == 0);
    bench.source.queue(some_id, payload_of(47) - payload_of(32) + 1, 1);
    bench.stop();
    CHECK(bench.read(tmc::sts) == (at_rest | tmc::full.mask()));
    CHECK(bench.read(tmc::rwp) == 16 * frame_size);
    CHECK(bench.read(tmc::rrp) == 16 * frame_size);
    CHECK(bench.ledger.audit().lost_to(Loss::Wrap) == payload_of(16));

    SECTION("all of it is read") {
        CHECK(deformat(bench.read_out()) == pattern_between(payload_of(16), payload_of(47)));
        CHECK(bench.read(tmc::sts) == (at_rest | mask_of(tmc::full, tmc::empty)));
    }
    SECTION("RRP is moved on, as Linux does when its ring is short of room") {
        bench.write(tmc::rrp, 8 * frame_size);
        CHECK(bench.read(tmc::cbuflevel) == 8 * frame_size / tmc::word_size);
        CHECK(deformat(bench.read_out()) == pattern_between(payload_of(40), payload_of(47)));
    }
    bench.write(tmc::ctl, 0);
    CHECK(tmc::full.is_set(bench.read(tmc::sts)));
    bench.start();
    CHECK(bench.read(tmc::sts) == tmc::empty.mask());
    CHECK(bench.read(tmc::rwp) == 16 * frame_size);
    CHECK(bench.ledger.audit().in_flight == 0);
}

TEST_CASE("with the formatter off, trace is stored as it is and ends with a one") {
    EtbBench bench(GENERATE(each_pace()));
    bench.start(tmc::Mode::Circular, 0);
    bench.send(5);
    bench.stop();
    Bytes expected = pattern_between(0, 20);
    expected.push_back(1);
    expected.resize(32);
    CHECK(bench.read_out() == expected);
}

TEST_CASE("a software FIFO stalls when full, and a stop then waits for reads") {
    EtbBench bench(GENERATE(each_pace()));
    bench.write(tmc::bufwm, 64);
    bench.start(tmc::Mode::SoftwareFifo);
    bench.send(56);
    CHECK(bench.read(tmc::cbuflevel) == 60);
    CHECK(bench.read(tmc::sts) == 0);
    bench.send(4);
    CHECK(bench.read(tmc::sts) == tmc::full.mask());
    bench.send(240);
    CHECK(bench.read(tmc::cbuflevel) == 128);
    CHECK_FALSE(bench.source.done());

    Bytes frames;
    while (bench.source.sent_at.size() < 300 || !bench.device.in.empty()) {
        bench.pop_words(frames, 4);
        bench.run_for(Cycle{10});
    }
    bench.request_stop();
    bench.run_for(Cycle{100});
    CHECK(bench.device.state() == Tmc::State::Stopping);
    CHECK(bench.read(tmc::sts) == tmc::full.mask());
    bench.pop_words(frames);
    CHECK(bench.wait_until_ready() == 1);
    bench.pop_words(frames);
    CHECK(deformat(frames) == pattern_between(0, 1200));
    CHECK(bench.read(tmc::lbuflevel) == 128);
    CHECK(bench.read(tmc::lbuflevel) == 0);
    CHECK(bench.ledger.audit().delivered == 1200);
}

TEST_CASE("a trigger's event follows TRG + 1 words later, and can stop capture") {
    EtbBench bench(GENERATE(each_pace()));
    const bool by_pin = GENERATE(true, false);
    bench.write(tmc::trg, 39);
    bench.start(tmc::Mode::Circular, formatting | mask_of(tmc::trigger_on_trigger_in, tmc::stop_on_trigger_event));
    bench.send(8);
    CHECK(bench.read(tmc::sts) == 0);
    for (int repeat = 0; repeat < 2; ++repeat) {
        by_pin ? bench.device.trigger_in() : bench.source.queue(trigger_id, 1, 1);
        bench.send(8);
        CHECK(bench.read(tmc::sts) == tmc::triggered.mask());
    }
    bench.send(100);
    CHECK(bench.read(tmc::sts) == (at_rest | tmc::triggered.mask()));
    // Two frames before the trigger, ten after it, the rest of the last beat and a null frame.
    CHECK(bench.read(tmc::rwp) == (2 + 10 + 2) * frame_size);
    CHECK(bench.read(tmc::trg) == 0);
    CHECK(deformat(bench.read_out(), trigger_id).size() == 2);
    bench.write(tmc::ctl, 0);
    bench.start();
    CHECK_FALSE(tmc::triggered.is_set(bench.read(tmc::sts)));
}

TEST_CASE("a trigger event or the FLUSHIN pin flushes, and either can be marked in the trace") {
    EtbBench bench(GENERATE(each_pace()));
    bench.start(tmc::Mode::Circular, formatting | mask_of(tmc::flush_on_trigger_event, tmc::trigger_on_trigger_event));
    bench.device.flush_in();
    bench.device.trigger_in();
    bench.send(3);
    CHECK(bench.source.flush_seen_at.empty());
    bench.send(1);
    bench.run_for(Cycle{5});
    CHECK(counter(bench.device, "flushes") == 1);
    CHECK(bench.read(tmc::rwp) == 2 * frame_size);
    CHECK(bench.device.state() == Tmc::State::Running);

    bench.write(tmc::ffcr, formatting | mask_of(tmc::flush_on_flush_in, tmc::trigger_on_flush, tmc::stop_on_flush));
    bench.device.flush_in();
    CHECK(bench.wait_until_ready() == 3);
    const Bytes frames = bench.read_out();
    CHECK(deformat(frames, trigger_id) == Bytes{0, 0});
    CHECK(deformat(frames) == pattern_between(0, 16));
}

TEST_CASE("bytes that come with a reserved ID are accounted for") {
    EtbBench bench(GENERATE(each_pace()));
    bench.start(tmc::Mode::Circular, tmc::enable_formatting.mask());
    bench.source.queue(padding_id, 5);
    bench.source.queue(trigger_id, 1, 1);
    bench.send(5);
    bench.stop();
    CHECK(deformat(bench.read_out()) == pattern_between(21, 41));
    CHECK(bench.ledger.audit().lost_to(Loss::Filtered) == 21);
}

TEST_CASE("PSCR asks for a sync every 2^n stored bytes, if its requests are wired") {
    const bool is_wired = GENERATE(false, true);
    EtbBench bench(GENERATE(each_pace()), 64, is_wired);
    CHECK(bench.read(tmc::pscr) == 0xA);
    const std::uint32_t period = GENERATE(0, 7, 9);
    bench.write(tmc::pscr, period);
    bench.start();
    bench.source.queue(some_id, payload_of(64), 1, Cycle{11});
    bench.run_for(Cycle{2000});
    const std::uint64_t bytes = payload_of((1U << period) / frame_size);
    CHECK(bench.source.sync_seen_at == edges(10 + bytes + 2, period == 0 || !is_wired ? 0 : 1024 >> period, bytes));
}

TEST_CASE("RWD fills the RAM of a disabled ETB, and only a real read of RRD pops it") {
    EtbBench bench(GENERATE(each_pace()));
    bench.write(tmc::rwp, 0x1F5);
    CHECK(bench.read(tmc::rwp) == 0x1F0);
    for (std::uint32_t word = 1; word <= 6; ++word) {
        bench.write(tmc::rwd, word);
    }
    CHECK(bench.read(tmc::rwp) == 8);
    bench.write(tmc::rrp, 0x1F0);
    for (std::uint32_t word = 1; word <= 6; ++word) {
        CHECK(bench.read(tmc::rrp) == (0x1F0 + (word - 1) / 2 * 8) % 512);
        CHECK(bench.debug_read(tmc::rrd) == word);
        CHECK(bench.debug_read(tmc::rrd) == word);
        CHECK(bench.read(tmc::rrd) == word);
    }
    bench.write(tmc::rrp, 0);
    bench.write(management::lar, 0);
    CHECK(bench.read(tmc::rrd) == tmc::no_data);
    unlock(*bench.device.registers());
    CHECK(bench.read(tmc::rrd) == 5);
}

}  // namespace
}  // namespace tracefab::test
