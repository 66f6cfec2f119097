#include "software/linux/perf/aux_ring.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

constexpr std::uint64_t ring_bytes = 4096;

/// Returns whether the harvest wakes the tool.
bool fill(os::AuxRing& ring, std::uint64_t size) {
    return ring.add({.frames = ring.free_space().part(0, size)});
}

TEST_CASE("a ring's free space is its size less what is unread, less one byte") {
    os::AuxRing ring({.size = ring_bytes});
    CHECK(ring.free_space().size == 4095);
    fill(ring, 3008);
    const os::RingCopy seen = ring.unread();
    fill(ring, 1024);
    CHECK(ring.free_space().size == 63);
    ring.release(seen);
    CHECK(ring.free_space().size == 3071);
    fill(ring, 2048);
    CHECK(ring.free_space().offset == 6080);
    CHECK(ring.unread().extent.offset == 3008);
    CHECK(ring.unread().extent.size == 3072);
    CHECK(ring.unread().entries.size() == 2);
}

TEST_CASE("the tool wakes each time that the head reaches a multiple of half the ring") {
    os::AuxRing ring({.size = ring_bytes});
    CHECK(!fill(ring, 2032));
    CHECK(fill(ring, 16));
    ring.release(ring.unread());
    CHECK(!fill(ring, 2032));
    CHECK(fill(ring, 32));
}

TEST_CASE("a ring of snapshots ignores its tail, wakes nobody, and forgets what it has overwritten") {
    os::AuxRing ring({.size = ring_bytes}, true);
    for (int harvest = 0; harvest < 5; ++harvest) {
        CHECK(ring.free_space().size >= ring_bytes);
        CHECK(!fill(ring, 2048));
    }
    CHECK(ring.unread().extent.offset == 6144);
    CHECK(ring.unread().entries.size() == 2);
}

TEST_CASE("each rule for a snapshot saves its share of a ring that has wrapped") {
    using Rule = os::ToolParams::SnapshotCopy;
    const auto [added, as_new, as_modulo] = GENERATE(table<std::uint64_t, std::uint64_t, std::uint64_t>(
        {{0, 0, 0}, {512, 512, 512}, {4096, 4096, 4096}, {4096 + 512, 4096, 512}}));
    os::AuxRing ring({.size = ring_bytes}, true);
    fill(ring, 1024);
    CHECK(ring.snapshot(Rule::Old, ring_bytes).extent.size == 1024);
    fill(ring, 4096);
    ring.release(ring.unread());
    fill(ring, added);
    CHECK(ring.snapshot(Rule::New, ring_bytes).extent.size == as_new);
    CHECK(ring.snapshot(Rule::Modulo, ring_bytes).extent.size == as_modulo);
    CHECK(ring.snapshot(Rule::Old, ring_bytes).extent.size == 4096);
    CHECK(ring.snapshot(Rule::Old, 256).extent.offset == 5120 + added - 256);
}

}  // namespace
}  // namespace tracefab::test
