// What Linux's driver never asks of a TRBE: the other modes, triggers, physical pointers and faults.
#include "tracefab/trbe/trbe.hpp"

#include <cstring>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "support/catch.hpp"
#include "tracefab/base/ledger/ledger.hpp"
#include "tracefab/formats/frame.hpp"
#include "tracefab/system/memory.hpp"
#include "tracefab/trbe/trbe_registers.hpp"

namespace tracefab::test {
namespace {

using namespace trbe;

constexpr Address ram{0x8000'0000};
constexpr TraceId source_id{0x10};
constexpr std::uint64_t page = 4096;
constexpr std::uint32_t physical_pointers = is_physical.mask();
constexpr std::uint32_t no_triggers = trigger_mode.of(trigger_ignored);

struct TrbeBench : Bench {
    explicit TrbeBench(Pace pace, const TrbeParams& params = {.core = armv9::Core::NeoverseV2})
        : Bench({.pace = pace}), buffer("trbe", params, clock) {
        source.out.bind(buffer.in);
        buffer.axi.bind(memory.add_port());
        for (Component* each : std::initializer_list<Component*>{&source, &buffer, &memory}) {
            each->attach(ledger);
        }
        run_for(Cycle{1});
    }

    void set(const Register& which, std::uint64_t value) { buffer.system_registers().write_whole(which.offset, value); }
    std::uint64_t get(const Register& which) { return buffer.system_registers().peek_whole(which.offset); }
    void start(Address base, std::uint64_t size, std::uint32_t options) {
        set(baser, raw(base));
        set(ptr, raw(base));
        set(limitr, (raw(base) + size) | options | enable.mask());
    }
    /// Sends that many bytes more, and has them written.
    void send(unsigned bytes) {
        source.queue(source_id, bytes / 4);
        run_for(microseconds(20));
        buffer.meet(Barrier::Trace);
        run_for(microseconds(2));
        REQUIRE(buffer.holds_up_barrier() == nullptr);
    }
    /// Whether memory has there the source's bytes from `first` on.
    bool holds(Address address, std::uint64_t first, std::size_t size) {
        std::vector<std::uint8_t> found(size);
        memory.contents().read(address, found);
        return std::ranges::equal(found, std::span<const std::uint8_t>(sent).subspan(first, size));
    }
    void poke(Address address, std::uint64_t word) {
        std::array<std::uint8_t, sizeof word> bytes{};
        std::memcpy(bytes.data(), &word, sizeof word);
        memory.contents().write(address, bytes);
    }

    Ledger ledger;
    ScriptedSource source{"source", clock};
    Trbe buffer;
    Memory memory{"memory", {ram, 1ULL << 30U}, clock};
    std::vector<std::uint8_t> sent = pattern_bytes(source_id, 4 * page);
};

Pace any_pace() {
    return GENERATE(Pace::RunAhead, Pace::Lockstep);
}

TEST_CASE("at the limit a TRBE stops, interrupts or just goes on, as its mode says") {
    struct Case {
        std::uint32_t mode;
        std::uint32_t status;
        std::uint64_t overwritten;
    };
    const Case expected =
        GENERATE(Case{mode_fill, 0x520001, 0}, Case{mode_wrap, 0x500000, 1000}, Case{mode_circular, 0x100000, 1000});
    TrbeBench bench(any_pace());
    bench.start(ram, page, physical_pointers | no_triggers | buffer_mode.of(expected.mode));
    bench.send(page + 1000);
    CHECK(bench.get(sr) == expected.status);
    CHECK(bench.buffer.interrupt()->is_pending() == (expected.mode != mode_circular));
    CHECK(bench.get(ptr) == raw(ram) + expected.overwritten);
    CHECK(bench.holds(ram, page, expected.overwritten));
    CHECK(bench.holds(ram + expected.overwritten, expected.overwritten, page - expected.overwritten));
    bench.set(sr, 0);
    CHECK(!bench.buffer.interrupt()->is_pending());
}

TEST_CASE("after a trigger a TRBE stores as many bytes as TRBTRG says, and then stops or only interrupts") {
    const std::uint32_t mode = GENERATE(trigger_stops, trigger_interrupts);
    TrbeBench bench(any_pace());
    bench.set(trg, 100);
    bench.start(ram, page, physical_pointers | trigger_mode.of(mode));
    bench.send(200);
    CHECK(bench.get(sr) == 0);
    bench.source.queue(trigger_id, 1, 1);
    bench.send(400);
    CHECK(bench.get(sr) == (mode == trigger_stops ? 0x620002 : 0x600000));
    CHECK(bench.get(ptr) - raw(ram) == (mode == trigger_stops ? 300 : 600));
}

TEST_CASE("a TRBE writes through the page tables, and aborts at a page that it may not write") {
    // Three levels of 4 KiB, for addresses of 39 bits. A valid entry ends in 0b11, and bit 10 is its access flag.
    constexpr Address root = ram + 0x10000;
    constexpr std::uint64_t valid = 0b11;
    constexpr std::uint64_t accessed = 1U << 10U;
    constexpr std::uint64_t read_only = 1U << 7U;
    const auto [third_page, fault] = GENERATE_COPY(table<std::uint64_t, std::uint32_t>(
        {{0, 0x07}, {raw(ram) | valid, 0x0B}, {raw(ram) | valid | accessed | read_only, 0x0F}}));
    TrbeBench bench(any_pace());
    bench.poke(root, (raw(root) + page) | valid);
    bench.poke(root + page, (raw(root) + 2 * page) | valid);
    bench.poke(root + 2 * page + 8, (raw(ram) + 7 * page) | valid | accessed);
    bench.poke(root + 2 * page + 16, (raw(ram) + 3 * page) | valid | accessed);
    bench.poke(root + 2 * page + 24, third_page);
    bench.set(tcr, 64 - 39);
    bench.set(ttbr0, raw(root));
    bench.start(Address{page}, 4 * page, no_triggers);
    bench.send(3 * page);
    CHECK(bench.holds(ram + 7 * page, 0, page));
    CHECK(bench.holds(ram + 3 * page, page, page));
    CHECK(bench.get(sr) == (0x90420000 | fault));
    CHECK(bench.get(ptr) == 3 * page);
}

TEST_CASE("a Neoverse N2's TRBE writes on after a fill, past its limit and at its base") {
    TrbeBench bench(any_pace(), {.tsb_failure = TrbeParams::Erratum::Off});
    bench.start(ram, page, physical_pointers | no_triggers);
    bench.send(2 * page);
    CHECK(bench.holds(ram + page, page, 64));
    CHECK(!bench.holds(ram + page + 64, page + 64, 16));
    CHECK(bench.holds(ram, page + 64, 256));
    CHECK(bench.holds(ram + 256, 256, page - 256));
}

}  // namespace
}  // namespace tracefab::test
