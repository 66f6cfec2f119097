// What a panic leaves in reserved memory. The layout is that of struct tmc_crash_metadata.
#include <cstring>
#include <numeric>

#include "qemu/guest/wire.hpp"
#include "software/guest/crash/dumps.hpp"
#include "src/software/stage.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// The kernel's crc32_le() from 0, a bit at a time.
std::uint32_t crc_by_bits(ByteView bytes) {
    std::uint32_t crc = 0;
    for (const std::uint8_t byte : bytes) {
        crc ^= byte;
        for (unsigned bit = 0; bit < 8; ++bit) {
            crc = crc >> 1U ^ ((crc & 1U) != 0 ? 0xEDB88320 : 0);
        }
    }
    return crc;
}

/// A buffer of 64 bytes that count from 0, and then its metadata.
struct CrashedRam {
    CrashedRam() {
        std::iota(ram.begin(), ram.begin() + 64, 0);
        put(8, 0x1'0000);
        put(12, 1);
        put(16, 16);
        for (const unsigned pointer : {40, 48, 56, 64}) {
            put(pointer, 0x4000'0000);
        }
    }

    void put(std::size_t offset, std::uint32_t word) { std::memcpy(&ram[64 + offset], &word, sizeof word); }
    void seal() {
        put(4, crc_by_bits(ByteView(ram).first(64)));
        put(0, crc_by_bits(ByteView(ram).subspan(68)));
    }
    std::optional<Bytes> saved() {
        const guest::CrashRegion region{&sink, qemu::guest_ram_base, 64, qemu::guest_ram_base + 64};
        const auto names = guest::save_crash_dumps({&region, 1}, ram, folder.path(), findings);
        return names.empty() ? std::nullopt : std::optional(read_whole_file(folder / "crash_etr.bin"));
    }

    Bytes ram = Bytes(64 + 96);
    ComponentDescription sink{.name = "etr"};
    ScratchDir folder;
    Findings findings{.section = JsonMember{.key = "guest", .value = Json::object()}};
};

TEST_CASE_METHOD(CrashedRam, "a crash dump ends at the write pointer") {
    put(48, 0x4000'0020);
    seal();
    CHECK(saved() == Bytes(ram.begin(), ram.begin() + 32));
}

TEST_CASE_METHOD(CrashedRam, "a crash dump that has wrapped begins at its oldest frame, with a barrier over that") {
    put(20, 1);
    put(40, 0x4000'0020);
    put(48, 0x4000'0020);
    seal();
    const Bytes dump = saved().value();
    REQUIRE(dump.size() == 64);
    CHECK(get_le<std::uint32_t>(dump) == 0x7FFF'FFFF);
    CHECK(Bytes{dump[16], dump[32], dump[63]} == Bytes{48, 0, 31});
}

TEST_CASE_METHOD(CrashedRam, "a crash dump that the next boot would refuse is not saved") {
    const auto [offset, is_sealed, cause] = GENERATE(table<std::size_t, bool, std::string>({
        {0, false, "the CRC of its trace"},
        {64 + 28, false, "the CRC of its metadata"},
        {64 + 8, true, "unknown version"},
        {64 + 18, true, "outside the reserved buffer"},
        {64 + 43, true, "outside the reserved buffer"},
    }));
    seal();
    ++ram[offset];
    if (is_sealed) {
        seal();
    }
    CHECK(!saved());
    REQUIRE(findings.warnings.size() == 1);
    CHECK_THAT(findings.warnings.front(), Catch::Contains(cause));
}

TEST_CASE("the reserved regions lie apart within the guest's RAM, and leave out a buffer that is too large") {
    Settings settings{parse_setting("tmc_etf0.size=8KiB")};
    const PlatformDescription juno = juno_with(settings);
    const std::vector<guest::CrashRegion> regions = guest::crash_regions_for(juno);
    REQUIRE(regions.size() == 2);
    CHECK(regions[0].trace_size == 8 * kibibyte);
    CHECK(regions[1].trace_size == mebibyte);
    Address end = qemu::guest_ram_base + qemu::window_offset;
    for (const guest::CrashRegion& region : regions) {
        CHECK(region.trace + region.trace_size <= region.metadata);
        CHECK(region.metadata + guest::CrashRegion::alignment <= std::exchange(end, region.trace));
    }
    settings = {parse_setting("tmc_etr0.buffer_size=256MiB")};
    CHECK(guest::crash_regions_for(juno_with(settings)).size() == 1);
}

}  // namespace
}  // namespace tracefab::test
