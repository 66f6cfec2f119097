// A probe's way into the board. Scans are as in IEEE 1149.1, and registers as in Arm's ADIv5.
#include <map>

#include "software/debug/remote_bitbang.hpp"
#include "src/software/stage.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr unsigned dpacc = 0xA;
constexpr unsigned apacc = 0xB;
constexpr unsigned ctrl_stat = 0x4;
constexpr unsigned select_ap = 0x8;
constexpr unsigned rdbuff = 0xC;
constexpr unsigned csw = 0x0;
constexpr unsigned tar = 0x4;
constexpr unsigned drw = 0xC;
constexpr std::uint32_t power_requests = 1U << 28U | 1U << 30U;
constexpr std::uint32_t sticky_error = 1U << 5U;

/// Only the words that it holds answer.
struct Words final : debug::Target {
    std::optional<std::uint64_t> read(const debug::Transfer& transfer) override {
        const auto found = at.find(raw(transfer.address));
        return found != at.end() ? std::optional(found->second) : std::nullopt;
    }
    bool write(const debug::Transfer& transfer, std::uint64_t value) override {
        at[raw(transfer.address)] = value;
        return true;
    }
    void pass(Time duration) override { passed += duration; }

    std::map<std::uint64_t, std::uint64_t> at;
    Time passed;
};

struct JtagProbe {
    /// From any state to Run-Test/Idle.
    JtagProbe() { move("111110"); }

    /// Returns TDO as it was before the rising edge.
    bool clock(bool tms, bool tdi) {
        const auto pins = static_cast<std::uint8_t>('0' + (tms ? 2 : 0) + (tdi ? 1 : 0));
        Bytes reply;
        for (const std::uint8_t letter : {pins, std::uint8_t{'R'}, static_cast<std::uint8_t>(pins + 4)}) {
            server.take(letter, reply);
        }
        return reply.at(0) == '1';
    }
    void move(std::string_view tms) {
        for (const char bit : tms) {
            clock(bit == '1', false);
        }
    }
    std::uint64_t scan(bool of_instruction, std::uint64_t in, unsigned length) {
        move(of_instruction ? "1100" : "100");
        std::uint64_t out = 0;
        for (unsigned bit = 0; bit < length; ++bit) {
            out |= static_cast<std::uint64_t>(clock(bit + 1 == length, (in >> bit & 1U) != 0)) << bit;
        }
        move("10");
        return out;
    }
    std::uint64_t access(unsigned chain, unsigned offset, std::optional<std::uint32_t> written) {
        scan(true, chain, 4);
        return scan(false, std::uint64_t{written.value_or(0)} << 3U | offset >> 1U | (written ? 0 : 1), 35);
    }
    /// A read's result comes with the next scan.
    std::uint64_t read(unsigned chain, unsigned offset) {
        access(chain, offset, std::nullopt);
        return access(dpacc, rdbuff, std::nullopt) >> 3U;
    }

    Words words;
    debug::DebugPort port{words, juno_with()};
    debug::RemoteBitbang server{words, port, nanoseconds(100)};
};

TEST_CASE("debug: after a reset the TAP gives Arm's ID code, and each cycle of TCK takes its time") {
    JtagProbe probe;
    const std::uint64_t code = probe.scan(false, 0, 32);
    CHECK((code & 1U) == 1);
    CHECK((code >> 1U & 0x7FFU) == 0x23B);  // JEP106
    CHECK(probe.words.passed == nanoseconds(100) * (6 + 3 + 32 + 2));
}

TEST_CASE("debug: the instruction register captures 01, and BYPASS delays by one bit") {
    JtagProbe probe;
    CHECK((probe.scan(true, 0xF, 4) & 3U) == 1);
    CHECK(probe.scan(false, 0b1011, 5) == 0b10110);
}

TEST_CASE("debug: a request for power is acknowledged in the bit above it") {
    JtagProbe probe;
    CHECK((probe.access(dpacc, ctrl_stat, power_requests) & 7U) == 0b010);
    CHECK(probe.read(dpacc, ctrl_stat) == 0xF000'0000);
}

TEST_CASE("debug: an access port increments its address within 1 KiB") {
    JtagProbe probe;
    probe.access(dpacc, ctrl_stat, power_requests);
    probe.access(dpacc, select_ap, 1U << 24U);
    probe.access(apacc, csw, 0x12);  // Words, and a single increment.
    probe.access(apacc, tar, 0x13FC);
    probe.access(apacc, drw, 11);
    probe.access(apacc, drw, 22);
    CHECK(probe.words.at == std::map<std::uint64_t, std::uint64_t>{{0x13FC, 11}, {0x1000, 22}});
}

TEST_CASE("debug: a bus error sticks, and stops accesses until it is cleared") {
    JtagProbe probe;
    probe.words.at[0x100] = 7;
    probe.access(dpacc, ctrl_stat, power_requests);
    probe.read(apacc, drw);
    CHECK((probe.read(dpacc, ctrl_stat) & sticky_error) != 0);
    probe.access(apacc, drw, 1);
    CHECK(probe.words.at.size() == 1);
    probe.access(dpacc, ctrl_stat, power_requests | sticky_error);
    probe.access(apacc, tar, 0x100);
    CHECK(probe.read(apacc, drw) == 7);
}

}  // namespace
}  // namespace tracefab::test
