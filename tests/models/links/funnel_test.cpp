#include "tracefab/links/funnel.hpp"

#include <string>

#include "models/links/link_bench.hpp"
#include "tracefab/base/management.hpp"

namespace tracefab::test {
namespace {

/// Input n has a source whose ID is letter n, so that the output reads as a word such as "aabb".
struct FunnelBench : Bench {
    explicit FunnelBench(const FunnelParams& params, const SchedulerParams& pace = {})
        : Bench(pace), funnel("funnel", params, clock) {
        for (unsigned input = 0; input < params.inputs; ++input) {
            ScriptedSource& source = sources.emplace_back(sc_core::sc_gen_unique_name("source"), clock);
            source.out.bind(funnel.input(input));
            source.attach(ledger);
        }
        funnel.out.bind(sink.in);
        funnel.attach(ledger);
        sink.attach(ledger);
    }

    void program(PortSet enabled, unsigned hold, const std::vector<unsigned>& priorities = {}) {
        std::uint32_t word = 0;
        for (unsigned input = 0; input < priorities.size(); ++input) {
            word |= funnel::input_priority[input].of(priorities[input]);
        }
        unlock(*funnel.registers());
        write_register(*funnel.registers(), funnel::functl, enabled | funnel::hold_time.of(hold - 1));
        write_register(*funnel.registers(), funnel::prictl, word);
    }
    void queue(unsigned input, unsigned beats, std::uint64_t from = 10) {
        sources[input].queue(TraceId{static_cast<std::uint8_t>('a' + input)}, beats, 4, Cycle{from});
    }
    std::string order() {
        run_to(Cycle{300});
        std::string letters;
        for (const RecordingSink::Arrival& arrival : sink.arrivals) {
            letters += static_cast<char>(arrival.beat.id);
        }
        return letters;
    }

    Ledger ledger;
    Funnel funnel;
    std::deque<ScriptedSource> sources;
    RecordingSink sink{"sink", clock};
};

TEST_CASE("a funnel's equal inputs take turns of the hold, with no idle cycle") {
    const unsigned hold = GENERATE(range(1U, 17U));
    FunnelBench bench({.inputs = 3}, GENERATE(each_pace()));
    bench.program(0b111, hold);
    for (unsigned input = 0; input < 3; ++input) {
        bench.queue(input, 3 * hold);
    }
    const std::string round = std::string(hold, 'a') + std::string(hold, 'b') + std::string(hold, 'c');
    CHECK(bench.order() == round + round + round);
    CHECK(bench.sink.cycles() == edges(12, 9ULL * hold));
    CHECK(counter(bench.funnel, "in1_beats") == 3ULL * hold);
}

TEST_CASE("a funnel's lower priority value takes the whole output") {
    const unsigned first = GENERATE(range(0U, 8U));
    const unsigned second = GENERATE(range(0U, 8U));
    FunnelBench bench({});
    bench.program(0b11, 2, {first, second});
    bench.queue(0, 4);
    bench.queue(1, 4);
    const std::string unequal = first < second ? "aaaabbbb" : "bbbbaaaa";
    CHECK(bench.order() == (first == second ? "aabbaabb" : unequal));
}

TEST_CASE("a funnel keeps a round robin for each of its levels") {
    FunnelBench bench({.inputs = 8}, GENERATE(each_pace()));
    bench.program(0xFF, 1, {5, 5, 5, 7, 7, 7, 0, 0});
    for (unsigned input = 0; input < 6; ++input) {
        bench.queue(input, 2);
    }
    bench.queue(6, 2, 12);
    bench.queue(7, 2, 12);
    CHECK(bench.order() == "abghghcabcdefdef");
}

TEST_CASE("a funnel's hold") {
    FunnelBench bench({}, GENERATE(each_pace()));
    bench.program(0b11, 4, {1, 0});
    SECTION("outranks priority") {
        bench.queue(0, 6);
        bench.queue(1, 2, 11);
        CHECK(bench.order() == "aaaabbaa");
    }
    SECTION("ends with a change of ID") {
        bench.queue(0, 2);
        bench.sources[0].queue(TraceId{'A'}, 2);
        bench.queue(1, 2, 11);
        CHECK(bench.order() == "aabbAA");
    }
    SECTION("ends when the holder pauses and another is valid") {
        bench.queue(0, 2);
        bench.queue(0, 2, 13);
        bench.queue(1, 2, 11);
        CHECK(bench.order() == "aabbaa");
    }
    SECTION("outlasts cycles on which no input is valid") {
        bench.queue(0, 1);
        bench.queue(0, 4, 50);
        bench.queue(1, 2, 50);
        CHECK(bench.order() == "aaaabba");
    }
    SECTION("counts transfers, not cycles") {
        bench.sink.ready = [](Cycle cycle) { return cycle.count() % 7 == 0; };
        bench.queue(0, 6);
        bench.queue(1, 2, 11);
        CHECK(bench.order() == "aaaabbaa");
    }
}

TEST_CASE("a static funnel has no registers, and holds each input for four transfers") {
    FunnelBench bench({.programmable = false});
    bench.queue(0, 5);
    bench.queue(1, 5);
    CHECK(bench.order() == "aaaabbbbab");
    CHECK(bench.funnel.registers() == nullptr);
}

TEST_CASE("a funnel passes requests to its enabled inputs in a cycle") {
    FunnelBench bench({.inputs = 3}, GENERATE(each_pace()));
    bench.program(0b101, 4);
    bench.run_to(Cycle{5});
    bench.sink.flush();
    bench.sink.in.request_sync();
    bench.run_to(Cycle{20});
    for (unsigned input = 0; input < 3; ++input) {
        CHECK(bench.sources[input].flush_seen_at == edges(7, input == 1 ? 0 : 1));
        CHECK(bench.sources[input].sync_seen_at == edges(7, input == 1 ? 0 : 1));
    }
    CHECK(bench.sink.flushed_at == edges(9, 1));
}

TEST_CASE("in a flush, a funnel prefers inputs that have not acknowledged") {
    FunnelBench bench({}, GENERATE(each_pace()));
    bench.program(0b11, 1, {0, 7});
    bench.queue(0, 3, 11);
    bench.queue(1, 6, 8);
    bench.run_to(Cycle{8});
    bench.sink.flush();
    CHECK(bench.order() == "bbbbbbaaa");
    CHECK(bench.sink.flushed_at == edges(8 + 5 + 2, 1));
}

TEST_CASE("disabling a funnel input frees a flush that waits for it") {
    FunnelBench bench({}, GENERATE(each_pace()));
    bench.program(0b11, 4);
    bench.sources[1].answers_flush = false;
    bench.run_to(Cycle{5});
    bench.sink.flush();
    bench.run_to(Cycle{50});
    bench.program(0b01, 4);
    bench.run_to(Cycle{60});
    CHECK(bench.sink.flushed_at == edges(52, 1));

    // The late answer to that flush must not pass for the answer to the next, which has more to cover.
    bench.program(0b11, 4);
    bench.queue(1, 8, 61);
    bench.sources[1].answers_flush = true;
    bench.sink.flush();
    bench.run_to(Cycle{100});
    CHECK(bench.sink.flushed_at == std::vector{Cycle{52}, Cycle{61 + 7 + 2}});
}

TEST_CASE("a disabled funnel input discards at full speed") {
    FunnelBench bench({}, GENERATE(each_pace()));
    bench.program(0b01, 4);
    bench.queue(0, 3);
    bench.queue(1, 5);
    CHECK(bench.order() == "aaa");
    CHECK(bench.sources[1].sent_at == edges(10, 5));
    CHECK(bench.ledger.audit().lost_to(Loss::PortClosed) == 20);
    CHECK(counter(bench.funnel, "discarded_bytes") == 20);
}

TEST_CASE("a disabled funnel input can stall instead") {
    FunnelBench bench({.disabled_input = DisabledInput::Stall}, GENERATE(each_pace()));
    bench.queue(1, 5);
    bench.run_to(Cycle{50});
    CHECK(bench.ledger.audit().in_flight_at.at("funnel") == 8);
    bench.program(0b10, 4);
    CHECK(bench.order() == "bbbbb");
    CHECK(bench.sink.cycles() == edges(52, 5));
}

TEST_CASE("a funnel ticks once for each beat") {
    FunnelBench bench({.programmable = false});
    bench.queue(0, 10);
    bench.run_to(Cycle{5});
    const std::uint64_t before = bench.scheduler.ticks();
    bench.run_to(Cycle{1000});
    CHECK(bench.scheduler.ticks() - before == 3ULL * 10);
}

TEST_CASE("a funnel's registers read as a three-input SoC-400 part's") {
    FunnelBench bench({.inputs = 3});
    RegisterFile& registers = *bench.funnel.registers();
    CHECK(read_register(registers, funnel::functl) == 0x300);
    CHECK(read_register(registers, management::devid) == 0x33);
    CHECK(read_register(registers, management::devtype) == 0x12);
    CHECK(read_register(registers, management::pidr[0]) == 0x08);
    unlock(registers);
    write_register(registers, funnel::functl, ~0U);
    write_register(registers, funnel::prictl, ~0U);
    CHECK(read_register(registers, funnel::functl) == 0xF07);
    CHECK(read_register(registers, funnel::prictl) == 0777);
}

TEST_CASE("a funnel of nine inputs is refused") {
    Bench bench;
    CHECK_THROWS_WITH(Funnel("wide", {.inputs = 9}, bench.clock), "wide.inputs: 9 is out of range; use 1 to 8");
}

}  // namespace
}  // namespace tracefab::test
