// The time that a guest's plugin gives to QEMU's CPUs and to its console. No QEMU runs.
#include <array>
#include <vector>

#include "qemu/guest/arm64_patterns.hpp"
#include "qemu/guest/turns.hpp"
#include "qemu/guest/uart.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using qemu::Turns;

TEST_CASE("guest turns: those of a round begin together, and the next round begins where the longest ended") {
    Turns turns(nanoseconds(1), 0);
    CHECK(turns.begin(0, nanoseconds(1000), Turns::Grain::Medium) == nanoseconds(1000));
    const Time end = turns.end();
    CHECK(turns.begin(2, end, Turns::Grain::Medium) == nanoseconds(1000));
    CHECK(turns.end() == end);
    CHECK(turns.begin(0, nanoseconds(1010), Turns::Grain::Medium) == end);
}

TEST_CASE("guest turns: none begins before a time that a CPU has seen") {
    Turns turns(nanoseconds(1), 0);
    turns.begin(0, {}, Turns::Grain::Medium);
    turns.note_seen(nanoseconds(700));
    CHECK(turns.begin(1, nanoseconds(2000), Turns::Grain::Medium) == nanoseconds(700));
    CHECK(turns.reach(nanoseconds(800)) == nanoseconds(2000));
}

TEST_CASE("guest turns: their lengths follow from the seed, and lie within half of the grain") {
    const auto lengths = [](std::uint32_t seed) {
        Turns turns(nanoseconds(2), seed);
        std::vector<std::uint64_t> all;
        for (int round = 0; round < 100; ++round) {
            const Time start = turns.begin(0, turns.end(), Turns::Grain::Fine);
            all.push_back(whole_nanoseconds(turns.end() - start));
        }
        return all;
    };
    CHECK(lengths(1) == lengths(1));
    CHECK(lengths(1) != lengths(2));
    CHECK(std::ranges::min(lengths(1)) >= 2ULL * 128);
    CHECK(std::ranges::max(lengths(1)) < 2ULL * 384);
}

TEST_CASE("guest console: it is full and busy for the time of one character") {
    // UARTDR is at 0 and UARTFR at 0x18, where BUSY is bit 3 and TXFF bit 5.
    std::array<std::uint32_t, 8> page{};
    qemu::SlowUart uart(page.data(), microseconds(87));
    CHECK(!uart.has_character());
    page[0] = 0;
    uart.update(microseconds(10));
    uart.update(microseconds(96));
    CHECK(page[6] == 0x28);
    uart.update(microseconds(97));
    CHECK(page[6] == 0);
}

TEST_CASE("guest patterns: the instructions that use the clock are told from those that do not") {
    // As the GNU assembler encodes them.
    const auto [opcode, uses_clock, sets_timer] = GENERATE(table<std::uint32_t, bool, bool>({
        {0xd53be040, true, false},   // mrs x0, cntvct_el0
        {0xd53be320, true, false},   // mrs x0, cntv_ctl_el0
        {0xd51be341, true, true},    // msr cntv_cval_el0, x1
        {0xd51be221, true, true},    // msr cntp_ctl_el0, x1
        {0xd518e101, true, false},   // msr cntkctl_el1, x1
        {0xd53b9d00, true, false},   // mrs x0, pmccntr_el0
        {0xd53bd040, false, false},  // mrs x0, tpidr_el0
        {0xd50b7e20, false, false},  // dc civac, x0
    }));
    CAPTURE(opcode);
    CHECK(qemu::arm64::uses_clock(opcode) == uses_clock);
    CHECK(qemu::arm64::sets_timer(opcode) == sets_timer);
}

}  // namespace
}  // namespace tracefab::test
