#include "models/riscv/vectors.hpp"
#include "support/catch.hpp"
#include "tracefab/riscv/etrace_generator.hpp"

namespace tracefab::test {
namespace {

constexpr riscv::TraceSettings whole_addresses{.full_address = true, .dropped_low_bits = 0};

Bytes etrace_of(const std::vector<Retirement>& lines, const riscv::Generator::Settings& settings) {
    Stream stream;
    etrace::Generator generator(settings, stream, stream);
    replay(generator, lines);
    return stream.all();
}

Bytes encapsulated(etrace::Payload payload, const riscv::TraceSettings& settings = {},
                   std::optional<std::uint64_t> time = {}) {
    Bytes bytes;
    etrace::encapsulate(bytes, payload, time, settings);
    return bytes;
}

TEST_CASE("E-Trace equals the reference model's, however the blocks are cut") {
    const std::string program = GENERATE("loops", "calls", "ecalls");
    CAPTURE(program);
    for (const auto& lines : {retirements_of(program), joined(retirements_of(program))}) {
        CHECK(etrace_of(lines, {}) == stream_named(program + ".delta.etrace"));
        CHECK(etrace_of(lines, {whole_addresses}) == stream_named(program + ".full.etrace"));
        CHECK(etrace_of(lines, {.sync_mode = riscv::SyncMode::Messages, .sync_period = 16}) ==
              stream_named(program + ".delta-sync16.etrace"));
    }
}

TEST_CASE("E-Trace with traps equals the reference model's") {
    for (const auto& lines : {retirements_of("ecalls.trap"), joined(retirements_of("ecalls.trap"))}) {
        CHECK(etrace_of(lines, {}) == stream_named("ecalls.trap.delta.etrace"));
    }
}

TEST_CASE("E-Trace's worked packets") {
    using namespace etrace;
    const auto address = [](BranchMap map, std::uint64_t to) {
        return encapsulated(address_packet(map, Address{to}, {}, {}, whole_addresses));
    };
    CHECK(address({0, 1}, 0x80000104) == from_hex("46 05 04 01 00 80 00"));
    CHECK(address({}, 0x8000010C) == from_hex("45 32 04 00 00 02"));
    CHECK(address({0x5555, 15}, 0x800001A2) == from_hex("47 BD AA AA 68 00 00 20"));
    CHECK(encapsulated(trap_packet({Address{0x80000222}, 3}, {2, false}, false, whole_addresses)) ==
          from_hex("4A 77 00 00 00 00 81 88 00 00 20"));
    CHECK(encapsulated(trap_packet({Address{0x800001B0}, 3}, {7, true}, true, whole_addresses)) ==
          from_hex("4A 77 00 00 00 80 33 6C 00 00 20"));
    CHECK(encapsulated(support_packet(true, Qualification::NoChange, whole_addresses)) == from_hex("42 1F 04"));
    CHECK(encapsulated(start_packet({Address{0x20010522}, 3}, whole_addresses)) ==
          from_hex("49 73 00 00 00 00 91 82 00 10"));
    CHECK(encapsulated(start_packet({Address{0x800001B0}, 3}, whole_addresses)) ==
          from_hex("49 73 00 00 00 00 D8 00 00 40"));
}

TEST_CASE("the encapsulation packs srcID, timestamp and payload bit by bit") {
    // The specification's example, whose 2-bit type is here the bottom of the payload.
    CHECK(encapsulated(etrace::Payload{0x0200000432} << 2U | 2, {.src_bits = 6, .src_id = 1}) ==
          from_hex("46 81 32 04 00 00 02"));
    // Four odd bits of srcID and six of payload make a length of two.
    CHECK(encapsulated(0x1F, {.src_bits = 12, .src_id = 0xABC}, 0x1122334455667788) ==
          from_hex("C2 BC 8A 78 67 56 45 34 23 12 F1 01"));
    CHECK(encapsulated(-2, {.src_bits = 8, .src_id = 0x5A}) == from_hex("41 5A FE"));
}

TEST_CASE("an alignment sequence starts the trace, and precedes the first sync after each period") {
    Stream stream;
    const riscv::TraceSettings settings{.timestamps = true, .src_bits = 12};
    etrace::Generator generator({.trace = settings, .sync_mode = riscv::SyncMode::Clocks, .sync_period = 64}, stream,
                                stream, {}, 512);
    replay(generator, retirements_of("calls"));
    Bytes sequence(31 + 1 + 8, 0);
    sequence.push_back(0x80);
    std::erase_if(stream.starts, [](const SyncPoint& start) { return start.is_minor; });
    REQUIRE(stream.starts.size() > 4);
    CHECK(stream.starts.front().offset == 0);
    for (std::size_t index = 0; index < stream.starts.size(); ++index) {
        const std::uint64_t offset = stream.starts[index].offset;
        CHECK(std::equal(sequence.begin(), sequence.end(), &stream.all()[offset]));
        const std::uint64_t spacing = index == 0 ? 512 : offset - stream.starts[index - 1].offset;
        CHECK((spacing >= 512 && spacing < 512 + 128));
    }
}

TEST_CASE("E-Trace tells each pass through a loop that has no branch") {
    // A sync for the first pass, a notification for the second, the last address, and the end.
    const std::vector<Retirement> loop(3, {Block{Address{0x100}, Address{0x100}, 0, 1, BranchKind::Jump, true}});
    CHECK(etrace_of(loop, {}) == from_hex("41 1F  46 13 00 00 00 00 40  49 02 00 00 00 00 00 00 00 FE  41 02  41 4F"));
}

}  // namespace
}  // namespace tracefab::test
