#include "files/snapshot/frame_splitter.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace tracefab {
namespace {

/// It stays in the host's nearest cache while it is gone through several times.
constexpr std::size_t largest_block = 8 * kibibyte;

}  // namespace

template <class Visit>
void FrameSplitter::for_each_block(ByteView frames, const Barrier& barrier, Visit&& visit) {
    while (!frames.empty()) {
        const ByteView block = frames.first(find_barrier(frames.first(std::min(frames.size(), largest_block))));
        if (block.empty()) {
            forget_id();
            barrier();
        } else {
            slots_.resize(std::max(slots_.size(), block.size() + frame_size));
            unpack_slots(block, slots_);
            visit(block);
        }
        frames = frames.subspan(std::max(block.size(), frame_size));
    }
}

void FrameSplitter::split(ByteView frames, const Take& take, const Barrier& barrier) {
    for_each_block(frames, barrier, [&](ByteView block) {
        SourceRun joined{.id = padding_id};
        const auto pass_on = [&] {
            if (is_source_id(joined.id)) {
                take(joined.id, ByteView(slots_).subspan(joined.first, joined.size));
            }
        };
        id_ = visit_runs(block, id_, [&](const SourceRun& run) {
            if (run.id == joined.id) {
                std::memmove(&slots_[joined.first + joined.size], &slots_[run.first], run.size);
                joined.size += run.size;
            } else if (run.size != 0) {
                pass_on();
                joined = run;
            }
        });
        pass_on();
    });
}

void FrameSplitter::sort(ByteView frames, const Take& take, const Barrier& barrier) {
    for_each_block(frames, barrier, [&](ByteView block) { sort_block(block, take); });
}

void FrameSplitter::sort_block(ByteView block, const Take& take) {
    std::array<std::uint8_t*, raw(unknown_id) + 1> ends{};
    std::array<TraceId, ends.size()> ids{};
    std::size_t count = 0;
    const auto begin_source = [&](TraceId id) {
        sorted_.resize(std::max(sorted_.size(), count + 1));
        sorted_[count].resize(slots_.size());
        ids[count] = id;
        return sorted_[count++].data();
    };
    const std::uint8_t* slots = slots_.data();
    id_ = visit_runs(block, id_, [&](const SourceRun& run) {
        std::uint8_t* end = ends[raw(run.id)];
        if (end == nullptr) [[unlikely]] {
            end = begin_source(run.id);
        }
        // Copying too much, at a fixed size, is the faster way.
        if (run.size <= frame_size) {
            std::memcpy(end, slots + run.first, frame_size);
        } else {
            std::memcpy(end, slots + run.first, run.size);
        }
        ends[raw(run.id)] = end + run.size;
    });
    for (std::size_t index = 0; index < count; ++index) {
        if (const ByteView bytes(sorted_[index].data(), ends[raw(ids[index])]);
            is_source_id(ids[index]) && !bytes.empty()) {
            take(ids[index], bytes);
        }
    }
}

}  // namespace tracefab
