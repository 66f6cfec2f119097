#include "machine/poller.hpp"

#include "src/machine/board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// CPU 0 polls bit 0 of a funnel's control register, which CPU 1 sets at some time.
struct PolledFunnel : Board {
    bool poll(std::optional<Time> budget, Time set_at) {
        const ComponentDescription& funnel = *machine.firmware.find("funnel0");
        const Poll open{
            .name = "open", .mask = 1, .value = 1, .count = 100, .delay = microseconds(1), .budget = budget};
        bool met = false;
        run({[&](Processor& cpu) {
                 met = machine.poller.wait_for(cpu, funnel, open);
                 reads = machine.records.costs.register_accesses;
             },
             [&](Processor& cpu) {
                 cpu.delay(set_at);
                 cpu.write(*funnel.base + 0xFB0, 4, 0xC5ACCE55);
                 cpu.write(*funnel.base, 4, 1);
             }});
        return met;
    }
    const WaitRecord& record() const { return machine.records.waits.at(0); }

    Tally reads;
};

TEST_CASE("a poll gives up after its reads and the delays between them, and notes what ended the wait") {
    PolledFunnel board;
    CHECK(!board.poll(std::nullopt, microseconds(500)));
    CHECK(board.reads.count == 100);
    CHECK(board.record().longest == microseconds(99) + board.reads.time);
    CHECK(board.record().budget == board.record().longest);
    CHECK(board.record().timeouts == 1);
    const TimeoutRecord& timeout = board.record().first_timeouts.at(0);
    CHECK(timeout.came_true == board.machine.now());
    CHECK(timeout.after_write == "FUNCTL");
    CHECK(!board.record().margin());
    CHECK(!board.machine.poller.is_watching());
}

TEST_CASE("a budget of time takes the place of a poll's count") {
    PolledFunnel board;
    CHECK(board.poll(microseconds(800), microseconds(500)));
    CHECK(board.record().timeouts == 0);
    // Two writes and a read come on top, and at most one delay.
    CHECK(static_cast<double>(board.record().margin().value_or(0)) == Approx(299'000).margin(1000));
}

}  // namespace
}  // namespace tracefab::test
