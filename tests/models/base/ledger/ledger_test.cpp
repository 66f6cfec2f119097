#include "tracefab/base/ledger/ledger.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// One encoder's ledger, and a holder that has what the test says.
struct LedgerBench : Holder {
    LedgerBench() { ledger.add_holder("fifo", *this); }
    void list_held(std::vector<ByteRange>& all) const override { all.insert(all.end(), held.begin(), held.end()); }
    ByteRange bytes(std::uint64_t offset, std::uint32_t size) const { return {offset, size, encoder}; }
    /// Frames of ten bytes each.
    FrameNames frames(std::uint64_t offset, std::uint32_t count) const {
        return {std::vector<std::uint8_t>(count, 10), {bytes(offset, count * 10)}};
    }

    Ledger ledger;
    EncoderId encoder = ledger.add_encoder();
    std::vector<ByteRange> held;
};

TEST_CASE_METHOD(LedgerBench, "a byte is delivered with any copy, and lost only with its last") {
    ledger.produce(encoder, 100, 0);
    ledger.copy(bytes(0, 60));
    ledger.deliver(bytes(0, 20));
    ledger.deliver(bytes(0, 10));
    ledger.lose(bytes(10, 40), Loss::Filtered);
    ledger.lose(bytes(20, 10), Loss::Wrap);
    held = {bytes(30, 70), bytes(50, 10)};
    const ByteAccount account = ledger.audit();
    CHECK(account.delivered == 20);
    CHECK(account.repeated == 10);
    CHECK(account.lost_to(Loss::Filtered) == 0);
    CHECK(account.lost_to(Loss::Wrap) == 10);
    CHECK(account.in_flight_at.at("fifo") == 70);
}

TEST_CASE_METHOD(LedgerBench, "of two causes that the fabric comes to, the same one counts in either order") {
    const auto [lighter, heavier] =
        GENERATE(std::pair(Loss::Filtered, Loss::PortClosed), std::pair(Loss::PortClosed, Loss::SinkStopped),
                 std::pair(Loss::SinkStopped, Loss::Unread), std::pair(Loss::Unread, Loss::BusError),
                 std::pair(Loss::BusError, Loss::Wrap));
    ledger.produce(encoder, 20, 0);
    ledger.copy(bytes(0, 20));
    ledger.lose(bytes(0, 10), lighter);
    ledger.lose(bytes(0, 20), heavier);
    ledger.lose(bytes(10, 10), lighter);
    CHECK(ledger.audit().lost_to(heavier) == 20);
}

TEST_CASE_METHOD(LedgerBench, "the audit fails when a byte vanishes, doubles or is used after it has gone") {
    ledger.produce(encoder, 100, 0);
    held = {bytes(0, 50), bytes(51, 49)};
    CHECK_THROWS_WITH(ledger.audit(), Catch::Contains("vanished"));
    held = {bytes(0, 51), bytes(50, 50)};
    CHECK_THROWS_WITH(ledger.audit(), Catch::Contains("fifo holds an unrecorded copy"));
    ledger.lose(bytes(0, 1), Loss::Wrap);
    CHECK_THROWS_WITH(ledger.deliver(bytes(0, 2)), Catch::Contains("after their last copy"));
}

TEST_CASE_METHOD(LedgerBench, "bytes that come a few at a time are refused as soon as one of them has gone") {
    ledger.produce(encoder, 100, 0);
    ledger.lose(bytes(10, 1), Loss::Wrap);
    ledger.deliver(bytes(0, 4));
    ledger.deliver(bytes(4, 4));
    CHECK_THROWS_WITH(ledger.deliver(bytes(8, 4)), Catch::Contains("after their last copy"));
    CHECK_FALSE(ledger.may_deliver(encoder, 0, 8));
}

TEST_CASE_METHOD(LedgerBench, "a shadow follows frames as they are overwritten, copied, taken and freed") {
    const auto frame = [](std::uint64_t number) { return Address{(1ULL << 47U) + number * frame_size}; };
    Shadow& memory = ledger.memory();
    ledger.produce(encoder, 2100, 0);
    memory.put(frame(0), frames(0, 200), Loss::Unread);
    memory.put(frame(60), frames(2000, 10), Loss::Wrap);
    FrameNames names;
    memory.copy(frame(58), 14, names);
    CHECK(names.ranges == std::vector{bytes(580, 20), bytes(2000, 100), bytes(700, 20)});
    memory.take(frame(199), 2, names);
    CHECK(names.ranges.back() == bytes(1990, 10));
    CHECK(names.payloads.back() == 0);
    held = names.ranges;

    memory.read_out(frame(1));
    memory.lose(frame(0), 1ULL << 30U, Loss::Unread);
    const ByteAccount account = ledger.audit();
    CHECK(account.lost_to(Loss::Wrap) == 100);
    CHECK(account.delivered == 10);
    CHECK(account.in_flight == 150);
    CHECK(account.lost_to(Loss::Unread) == 1840);
}

TEST_CASE_METHOD(LedgerBench, "a gap costs the instructions of its sync period, and the bytes up to the next") {
    // Five periods of 100 bytes and 1000 instructions; an overflow drops 500 before the last.
    for (std::uint64_t period = 0; period < 5; ++period) {
        const std::uint64_t position = period * 1000 + (period == 4 ? 500 : 0);
        ledger.mark_sync(encoder, {period * 100, period * 1000, position, position});
        ledger.produce(encoder, 100, (period + 1) * 1000);
    }
    ledger.deliver(bytes(0, 230));
    ledger.lose(bytes(230, 10), Loss::Wrap);
    ledger.deliver(bytes(240, 260));
    const Decodability result = ledger.decodability(encoder);
    CHECK(result.undecodable_bytes == 60);
    // The packet that the hole cut short may swallow the start of the next sync, so that period is in doubt too.
    CHECK(result.delivered_instructions == 3000);
    CHECK(result.missing_instructions == 2000);
    using enum TracedSpan::Fate;
    std::vector<std::tuple<std::uint64_t, std::uint64_t, TracedSpan::Fate>> spans;
    for (const TracedSpan& span : result.spans) {
        spans.emplace_back(span.first, span.count, span.fate);
    }
    CHECK(spans == decltype(spans){
                       {0, 2000, Delivered}, {2000, 1000, Lost}, {3000, 1000, Undecodable}, {4500, 1000, Delivered}});
}

}  // namespace
}  // namespace tracefab::test
