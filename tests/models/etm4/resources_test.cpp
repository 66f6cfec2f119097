#include "tracefab/etm4/resources.hpp"

#include "models/etm4/etm4_bench.hpp"
#include "models/etm4/naive_logic.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("jumping the resources gives what stepping each cycle gives") {
    Etm4Bench bench({});
    RegisterFile& registers = *bench.etm.registers();
    std::size_t found_late = 0;
    for (std::uint64_t seed = 0; seed < 400; ++seed) {
        CAPTURE(seed);
        RandomLogic random(seed);
        random.program(registers, seed % 3 == 0 ? 6 : 40);
        NaiveLogic naive(registers, Cycle{7});
        etm4::Resources resources(registers, Cycle{7});
        for (int leg = 0; leg < 4; ++leg) {
            naive.addresses = random.few_of(0xFF);
            naive.ranges = random.few_of(0xF);
            naive.context_matches = random.below(2) == 0;
            resources.pulse(etm4::address_matches.of(naive.addresses) | etm4::range_matches.of(naive.ranges));
            resources.hold(etm4::context_id_matches.when(naive.context_matches));

            const std::uint32_t selector = leg == 1 ? random.event() : 2 + random.below(4);
            const etm4::Event event(registers, selector);
            const Cycle from = naive.now + Cycle{random.below(2) == 0 ? 0 : random.below(100)};
            const Cycle end = from + Cycle{1 + random.below(600)};
            std::array<Cycle, 2> first{end, end};
            for (naive.run_to(from); naive.now < end; naive.run_to(naive.now + one_cycle)) {
                Cycle& earliest = first[naive.is_true(selector) ? 1 : 0];
                earliest = std::min(earliest, naive.now);
            }
            REQUIRE(std::min(resources.next_false({&event, 1}, from), end) == first[0]);
            REQUIRE(std::min(resources.next_true({&event, 1}, from), end) == first[1]);
            const Cycle change = std::max(first[0], first[1]);
            found_late += change > from + Cycle{10} && change < end ? 1 : 0;
            resources.run_to(end);
            REQUIRE(resources.state() == etm4::Resources::State{naive.counts, naive.sequencer, naive.has_shot});
        }
    }
    CHECK(found_late > 20);
}

TEST_CASE("counters reach a cycle that no stepping could, even while the sequencer changes on every one") {
    Etm4Bench bench({});
    RegisterFile& registers = *bench.etm.registers();
    constexpr std::uint64_t window = 5001;
    constexpr std::uint64_t period = 4097 * window;
    registers[etm4::rsctlr[2]] = 0x20001;
    registers[etm4::rsctlr[3]] = 0x20002;
    registers[etm4::cntrldvr[0]] = 5000;
    registers[etm4::cntrldvr[1]] = 4096;
    registers[etm4::cntctlr[0]] = 0x10001;
    // As Linux strobes, and the same with a chain.
    registers[etm4::cntctlr[1]] = GENERATE(0x8102, 0x28100);
    registers[etm4::rsctlr[4]] = 0x20010;
    registers[etm4::rsctlr[5]] = 0x20020;
    registers[etm4::seqevr[0]] = 0x0504;

    etm4::Resources resources(registers, {});
    const etm4::Event view(registers, 3);
    const Cycle far{period * 100'000'000'000};
    CHECK(resources.next_true({&view, 1}, one_cycle) == Cycle{period - window + 1});
    CHECK(resources.next_true({&view, 1}, far + one_cycle) == far + Cycle{period - window + 1});
    CHECK(resources.next_false({&view, 1}, far - Cycle{window - 1}) == far + one_cycle);
    resources.run_to(far + Cycle{3 * window + 11});
    CHECK(resources.state() == etm4::Resources::State{{4990, 4093}, 0, false});
}

}  // namespace
}  // namespace tracefab::test
