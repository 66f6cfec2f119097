#include "files/snapshot/frame_splitter.hpp"

#include <map>
#include <random>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Bytes with their IDs. A barrier is a byte of unknown_id.
using Tagged = std::vector<std::pair<TraceId, std::uint8_t>>;

/// Each source's bytes, with the barriers among them.
std::map<TraceId, Tagged> by_source(const Tagged& bytes, unsigned sources) {
    std::map<TraceId, Tagged> sorted;
    for (unsigned number = 1; number <= sources; ++number) {
        const auto id = static_cast<TraceId>(number);
        std::ranges::copy_if(bytes, std::back_inserter(sorted[id]),
                             [id](const auto& byte) { return byte.first == id || byte.first == unknown_id; });
    }
    return sorted;
}

struct FormattedStream {
    FormattedStream(unsigned sources, unsigned longest_turn) {
        std::mt19937 random(sources);
        for (unsigned harvest = 0; harvest < 3; ++harvest) {
            Formatter formatter;
            for (const std::size_t end = frames.size() + 20'000; frames.size() < end;) {
                const TraceId id{static_cast<std::uint8_t>(random() % (sources + 1))};  // Or padding.
                for (auto left = 1 + random() % longest_turn; left != 0; --left) {
                    push(formatter, id, static_cast<std::uint8_t>(random()));
                }
            }
            while (formatter.holds_payload()) {
                push(formatter, padding_id, 0);
            }
            // After a barrier, bytes are nobody's until an ID comes.
            frames.insert(frames.end(), barrier_frame.begin(), barrier_frame.end());
            frames.insert(frames.end(), frame_size, 0x22);
            sent.emplace_back(unknown_id, 0);
        }
    }

    void push(Formatter& formatter, TraceId id, std::uint8_t byte) {
        if (id != padding_id) {
            sent.emplace_back(id, byte);
        }
        if (const PackedFrame* frame = formatter.push(id, byte)) {
            frames.insert(frames.end(), frame->bytes.begin(), frame->bytes.end());
        }
    }

    Tagged sent;
    Bytes frames;
};

TEST_CASE("frames are split into the bytes that were formatted, in pieces of any size") {
    const unsigned sources = GENERATE(1U, 6U, 111U);
    const FormattedStream stream(sources, GENERATE(1U, 5U, 300U));
    const std::size_t piece = frame_size * GENERATE(1U, 13U, 4000U);
    const auto received = [&](auto method) {
        Tagged bytes;
        const auto take = [&bytes](TraceId id, ByteView run) {
            std::ranges::for_each(run, [&](std::uint8_t byte) { bytes.emplace_back(id, byte); });
        };
        FrameSplitter splitter;
        for (ByteView rest = stream.frames; !rest.empty(); rest = rest.subspan(std::min(piece, rest.size()))) {
            (splitter.*method)(rest.first(std::min(piece, rest.size())), take,
                               [&bytes] { bytes.emplace_back(unknown_id, 0); });
        }
        return bytes;
    };
    CHECK((received(&FrameSplitter::split) == stream.sent));
    const Tagged sorted = received(&FrameSplitter::sort);
    CHECK(sorted.size() == stream.sent.size());
    CHECK((by_source(sorted, sources) == by_source(stream.sent, sources)));
}

}  // namespace
}  // namespace tracefab::test
