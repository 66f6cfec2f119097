#include "tracefab/base/ledger/shadow.hpp"

#include <random>
#include <set>

#include "support/catch.hpp"
#include "tracefab/base/ledger/ledger.hpp"

namespace tracefab::test {
namespace {

/// A shadow beside the plainest one possible: for each frame, a list with the name of each byte.
class ShadowBench {
public:
    static constexpr std::uint64_t memory_frames = 6000;

    ShadowBench(unsigned encoders, unsigned seed) : random_(seed), produced_(encoders) {
        for (unsigned count = 0; count < encoders; ++count) {
            ledger.add_encoder();
        }
    }

    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

    void put(std::uint64_t first, std::uint64_t count) {
        FrameNames names;
        for (OneByOne& frame : frames(first, count)) {
            frame.resize(below(frame_size + 1));
            for (ByteRange& byte : frame) {
                source_ = below(4) == 0 ? below(produced_.size()) : source_;
                byte = {produced_[source_]++, 1, static_cast<EncoderId>(source_ + 1)};
                ledger.produce(byte.encoder, 1, 0);
                append_range(names.ranges, byte);
            }
            names.payloads.push_back(static_cast<std::uint8_t>(frame.size()));
        }
        shadow_.put(address_of(first), names, Loss::Wrap);
    }
    void lose(std::uint64_t first, std::uint64_t count) {
        shadow_.lose(address_of(first), count, Loss::Unread);
        std::ranges::fill(frames(first, count), OneByOne{});
    }
    void copy(std::uint64_t first, std::uint64_t count, std::uint64_t to) {
        shadow_.copy(address_of(first), count, address_of(to), Loss::Overwritten);
        const std::vector<OneByOne> copied(frames(first, count).begin(), frames(first, count).end());
        std::ranges::copy(copied, frames(to, count).begin());
    }
    /// Whether it gives the right names.
    bool read(std::uint64_t first, std::uint64_t count, bool takes) {
        FrameNames names;
        takes ? shadow_.take(address_of(first), count, names) : shadow_.copy(address_of(first), count, names);
        for (const ByteRange& range : names.ranges) {
            ledger.lose(range, Loss::Filtered);
        }
        FrameNames expected;
        for (OneByOne& frame : frames(first, count)) {
            expected.payloads.push_back(static_cast<std::uint8_t>(frame.size()));
            for (const ByteRange& byte : frame) {
                append_range(expected.ranges, byte);
            }
            frame.resize(takes ? 0 : frame.size());
        }
        return names.payloads == expected.payloads && names.ranges == expected.ranges;
    }

    std::uint64_t distinct_bytes() const {
        std::set<std::pair<EncoderId, std::uint64_t>> bytes;
        for (const OneByOne& frame : frames_) {
            for (const ByteRange& byte : frame) {
                bytes.emplace(byte.encoder, byte.offset);
            }
        }
        return bytes.size();
    }

    Ledger ledger;

private:
    using OneByOne = std::vector<ByteRange>;

    static Address address_of(std::uint64_t frame) { return Address{frame * frame_size}; }
    std::span<OneByOne> frames(std::uint64_t first, std::uint64_t count) {
        return std::span(frames_).subspan(first, count);
    }

    std::mt19937_64 random_;
    std::vector<std::uint64_t> produced_;
    std::size_t source_ = 0;
    Shadow& shadow_ = ledger.memory();
    std::vector<OneByOne> frames_{memory_frames};
};

TEST_CASE("a shadow keeps every name, whatever is written, copied, taken and lost around it") {
    ShadowBench bench(GENERATE(1U, 6U, 700U), GENERATE(1U, 2U));
    std::array<std::uint64_t, 2> write_pointers{0, ShadowBench::memory_frames / 2};
    for (unsigned step = 0; step < 1500; ++step) {
        const std::uint64_t count = bench.below(bench.below(30) == 0 ? 3000 : 20);
        const std::uint64_t first = bench.below(ShadowBench::memory_frames - count);
        const std::uint64_t choice = bench.below(12);
        if (choice < 7) {
            std::uint64_t& pointer = write_pointers[choice == 0 ? 1 : 0];
            pointer = pointer + count > ShadowBench::memory_frames ? 0 : pointer;
            bench.put(std::exchange(pointer, pointer + count), count);
        } else if (choice == 7) {
            bench.put(first, count);
        } else if (choice == 8) {
            bench.lose(first, count);
        } else if (choice == 9) {
            bench.copy(first, count, bench.below(ShadowBench::memory_frames - count));
        } else {
            REQUIRE(bench.read(first, count, choice == 10));
        }
    }
    CHECK(bench.read(0, ShadowBench::memory_frames, false));
    CHECK(bench.ledger.audit().in_flight == bench.distinct_bytes());
}

}  // namespace
}  // namespace tracefab::test
