#include "tracefab/riscv/funnel.hpp"

#include "models/riscv/links/message_bench.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint32_t dis_input = 0x008;

/// Inputs 0, 1 and 15 of 16 have sources.
struct RvFunnelBench : MessageBench, TimestampSource {
    explicit RvFunnelBench(const SchedulerParams& pace, bool timestamp_present = false)
        : MessageBench(pace), funnel("funnel", {.inputs = 16, .timestamp_present = timestamp_present}, clock) {
        first.out.bind(funnel.input(0));
        second.out.bind(funnel.input(1));
        last.out.bind(funnel.input(15));
        funnel.out.bind(sink.in);
        funnel.set_timestamp_source(*this);
        begin({&first, &second, &last, &funnel, &sink});
        write(funnel, 0, is_enabled);
    }

    std::uint64_t timestamp() const override { return 0x12'3456'789A; }
    /// The source of each beat, as 1, 2 or 3.
    std::string order() const {
        std::string sources;
        for (const RecordingSink::Arrival& arrival : sink.arrivals) {
            sources += std::to_string(raw(arrival.beat.names.encoder));
        }
        return sources;
    }

    MessageSource first{"first", clock};
    MessageSource second{"second", clock};
    MessageSource last{"last", clock};
    RvFunnel funnel;
    RecordingSink sink{"sink", clock};
};

TEST_CASE("a RISC-V funnel takes a whole message from each input in turn, with no idle cycle") {
    RvFunnelBench bench(GENERATE(each_pace()));
    bench.first.queue_many(3, 20);
    bench.second.queue_many(2, 5);
    bench.last.queue_many(3, 16);
    bench.run_to(Cycle{50});
    CHECK(bench.order() == "11123311123311133");
    CHECK(bench.sink.cycles() == edges(3, 17));
    CHECK(counter(bench.funnel, "in15_messages") == 3);
}

TEST_CASE("a RISC-V funnel waits for the rest of a slow message, even to answer a flush") {
    RvFunnelBench bench(GENERATE(each_pace()));
    bench.second.answers_flush = false;
    bench.sink.flush();
    bench.first.queue(message(1, 24), Cycle{10}, Cycle{20});
    bench.last.queue(message(2, 2), Cycle{12});
    bench.run_to(Cycle{20});
    CHECK(holdup_of(bench.parts, bench.funnel).find("in0 has not given the rest") != std::string::npos);
    RvFunnelBench::write(bench.funnel, dis_input, 0x2);
    bench.run_to(Cycle{80});
    CHECK(bench.order() == "1113");
    CHECK(bench.sink.flushed_at == std::vector{Cycle{52}});
}

TEST_CASE("trFunnelDisInput discards whole messages") {
    RvFunnelBench bench(GENERATE(each_pace()));
    RvFunnelBench::write(bench.funnel, dis_input, 0x2);
    for (MessageSource* source : {&bench.first, &bench.second}) {
        source->queue(message(1, 24), Cycle{1}, Cycle{10});
        source->queue(message(2, 3));
    }
    bench.run_to(Cycle{5});
    RvFunnelBench::write(bench.funnel, dis_input, 0x1);
    bench.run_to(Cycle{50});
    CHECK(bench.order() == "1112");
    CHECK(bench.lost(Loss::PortClosed) == 24 + 3);
}

TEST_CASE("what a RISC-V funnel has accepted still passes when its input is disabled, and before a flush ends") {
    RvFunnelBench bench(GENERATE(each_pace()));
    bench.first.queue(message(1, 24), Cycle{1}, Cycle{20});
    bench.second.queue(message(2, 3), Cycle{5});
    bench.second.queue(message(3, 4), Cycle{6});
    bench.second.queue(message(4, 5), Cycle{7});
    bench.run_to(Cycle{10});
    RvFunnelBench::write(bench.funnel, dis_input, 0x2);
    RvFunnelBench::write(bench.funnel, 0, is_active);
    bench.run_to(Cycle{80});
    CHECK(bench.order() == "11122");
    CHECK(bench.lost(Loss::PortClosed) == 5);
}

TEST_CASE("a RISC-V funnel passes requests to its open inputs, and those with no link do not hold up a flush") {
    RvFunnelBench bench(GENERATE(each_pace()));
    RvFunnelBench::write(bench.funnel, dis_input, 0x2);
    bench.sink.in.request_sync();
    bench.sink.flush();
    bench.run_to(Cycle{10});
    CHECK(bench.first.sync_seen_at == std::vector{Cycle{2}});
    CHECK(bench.second.sync_seen_at.empty());
    CHECK(bench.last.sync_seen_at == std::vector{Cycle{2}});
    CHECK(bench.sink.flushed_at == std::vector{Cycle{4}});
}

TEST_CASE("clearing a RISC-V funnel's Enable passes on what its sources held, and no more") {
    RvFunnelBench bench(GENERATE(each_pace()));
    bench.first.queue_many(5, 9);
    bench.last.queue(message(1, 6), Cycle{30});
    RvFunnelBench::write(bench.funnel, 0, is_active);
    bench.run_to(Cycle{8});
    CHECK(RvFunnelBench::read(bench.funnel, 0) == is_active);
    bench.run_to(Cycle{50});
    CHECK(RvFunnelBench::read(bench.funnel, 0) == (is_active | is_empty));
    CHECK(bench.sink.bytes_of(TraceId{0}) == bench.first.queued);
    CHECK(bench.lost(Loss::PortClosed) == 6);
}

TEST_CASE("a RISC-V funnel's registers reset with Active, and its timestamp unit is optional") {
    const bool present = GENERATE(false, true);
    RvFunnelBench bench({}, present);
    const auto read = [&](std::uint32_t offset) { return RvFunnelBench::read(bench.funnel, offset); };
    CHECK(read(0x004) == 0x801);
    CHECK(read(0x048) == 0);
    RvFunnelBench::write(bench.funnel, dis_input, ~0U);
    RvFunnelBench::write(bench.funnel, 0x040, ~0U);
    CHECK(read(dis_input) == 0xFFFF);
    CHECK(read(0x040) == (present ? 0x3F00'0011 : 0));
    CHECK(read(0x048) == (present ? 0x3456'789A : 0));
    CHECK(read(0x04C) == (present ? 0x12 : 0));

    RvFunnelBench::write(bench.funnel, 0, is_active);
    bench.run_to(Cycle{10});
    RvFunnelBench::write(bench.funnel, 0, 0);
    CHECK(read(dis_input) == 0);
    RvFunnelBench::write(bench.funnel, dis_input, 1);
    CHECK(read(dis_input) == 0);
    CHECK(bench.misuses() == Texts{"write_while_locked trFunnelDisInput"});
}

}  // namespace
}  // namespace tracefab::test
