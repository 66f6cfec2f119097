#include "tracefab/formats/frame.hpp"

#include <utility>
#include <vector>

#include "support/catch.hpp"

#include <rapidcheck/catch.h>

namespace tracefab {
namespace {

using TaggedBytes = std::vector<std::pair<TraceId, std::uint8_t>>;

std::vector<PackedFrame> pack_and_pad(const TaggedBytes& bytes) {
    Formatter formatter;
    std::vector<PackedFrame> frames;
    const auto push = [&](TraceId id, std::uint8_t byte) {
        if (const PackedFrame* frame = formatter.push(id, byte)) {
            frames.push_back(*frame);
        }
    };
    for (const auto& [id, byte] : bytes) {
        push(id, byte);
    }
    while (formatter.holds_payload()) {
        push(padding_id, 0);
    }
    return frames;
}

TEST_CASE("a frame is laid out as the architecture says") {
    const TraceId a{0x10};
    const TraceId b{0x12};
    const auto frames = pack_and_pad({{a, 0xA1}, {a, 0xA3}, {a, 0xA4}, {a, 0xA5}, {b, 0xB1}, {b, 0xB2}});
    REQUIRE(frames.size() == 1);
    // 0xA3 loses its low bit to byte 15. The ID of b swaps with 0xA5 and is marked late; 0xB1 loses its low bit.
    CHECK(frames[0].bytes == Frame{0x21, 0xA1, 0xA2, 0xA4, 0x25, 0xA5, 0xB0, 0xB2, 0x01, 0, 0, 0, 0, 0, 0, 0b1110});
    CHECK(frames[0].payload == 6);
}

TEST_CASE("an unchanged ID is repeated every eight frames") {
    const auto frames = pack_and_pad(TaggedBytes(1000, {TraceId{0x10}, 0}));
    for (std::size_t index = 0; index + 1 < frames.size(); ++index) {
        CHECK(frames[index].bytes[0] == (index % 8 == 0 ? 0x21 : 0));
        CHECK(frames[index].payload == (index % 8 == 0 ? 14 : 15));
    }
}

TEST_CASE("frames give back what went in") {
    rc::prop("for any mix of IDs", [] {
        TaggedBytes sent;
        for (const auto& run : *rc::gen::arbitrary<std::vector<std::vector<std::uint8_t>>>()) {
            const TraceId id{*rc::gen::inRange<std::uint8_t>(1, 4)};
            for (std::size_t index = 0; index < run.size() % 20; ++index) {
                sent.emplace_back(id, run[index]);
            }
        }
        Deformatter deformatter;
        TaggedBytes received;
        for (const PackedFrame& frame : pack_and_pad(sent)) {
            const UnpackedFrame unpacked = deformatter.unpack(frame.bytes);
            RC_ASSERT(unpacked.count == frame.payload);
            for (const auto& byte : unpacked) {
                received.emplace_back(byte.id.value(), byte.value);
            }
        }
        RC_ASSERT((received == sent));
    });
}

}  // namespace
}  // namespace tracefab
