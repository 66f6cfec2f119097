#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "tracefab/base/ledger/name_reader.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {

/// The names in some frames, in the order in which they were written. It only grows, so any number can share it.
/// Sources take turns every few bytes, so it keeps each one's consecutive bytes as one range, and the turns apart.
class NameLog {
public:
    /// `turns` is a guess at how many it will hold.
    explicit NameLog(std::size_t turns) { turns_.reserve(turns); }

    std::uint32_t frames() const { return frames_; }
    std::size_t turns() const { return turns_.size(); }
    bool is_full() const {
        return frames_ % group_frames == 0 && (frames_ == most_frames || ranges_.size() > most_ranges - group_bytes);
    }

    /// Adds some of the first frames, at least one unless it is full, and returns how many.
    std::uint32_t append(std::span<const std::uint8_t> payloads, NameReader& names) {
        const std::uint32_t room = group_frames - frames_ % group_frames;
        const auto count = static_cast<std::uint32_t>(std::min<std::size_t>(payloads.size(), room));
        if (room == group_frames) {
            first_turns_[frames_ / group_frames] = static_cast<std::uint16_t>(turns_.size());
        }
        if (count == group_frames) {
            std::memcpy(&payloads_[frames_], payloads.data(), group_frames);
        } else {
            std::copy_n(payloads.begin(), count, &payloads_[frames_]);
        }
        names.read(bytes_in_group(frames_, count), [this](const ByteRange& range) { add_turn(range); });
        frames_ += count;
        return count;
    }

    std::span<const std::uint8_t> payloads(std::uint32_t first, std::uint32_t count) const {
        return std::span(payloads_).subspan(first, count);
    }

    /// Calls `visit` with the names in `count` frames from `first` on, in order.
    template <class Visit>
    void visit_in_order(std::uint32_t first, std::uint32_t count, Visit&& visit) const {
        std::uint32_t skip = bytes_in_group(first - first % group_frames, first % group_frames);
        std::uint32_t left = bytes_in(first, count);
        const ByteRange* ranges = ranges_.data();
        const auto end = turns_.end();
        for (auto turn = turns_.begin() + first_turns_[first / group_frames]; left != 0 && turn != end; ++turn) {
            if (skip >= turn->size) {
                skip -= turn->size;
                continue;
            }
            const std::uint32_t size = std::min(left, turn->size - skip);
            visit(ranges[turn->range].part(turn->offset + skip, size));
            left -= size;
            skip = 0;
        }
    }
    /// The same, but only each encoder's names are in order, and so they may come in fewer ranges.
    template <class Visit>
    void visit_by_encoder(std::uint32_t first, std::uint32_t count, Visit&& visit) const {
        if (count == frames_) {
            std::for_each(ranges_.begin(), ranges_.end(), visit);
        } else {
            visit_in_order(first, count, visit);
        }
    }

private:
    /// No turn runs from one group of frames into the next, so a search can start at any group.
    static constexpr std::uint32_t group_frames = sizeof(std::uint64_t);
    static constexpr std::size_t group_bytes = group_frames * frame_size;
    static constexpr std::uint32_t most_frames = 2048;
    static constexpr std::size_t most_ranges = 256;

    /// A part of one of the ranges.
    struct Turn {
        std::uint16_t offset = 0;
        std::uint8_t size = 0;
        std::uint8_t range = 0;
    };

    /// Of no more frames than a group has. It adds their payloads at once, as the bytes of one number.
    std::uint32_t bytes_in_group(std::uint32_t first, std::uint32_t count) const {
        std::uint64_t payloads = 0;
        std::memcpy(&payloads, &payloads_[first], group_frames);
        return count == 0 ? 0 : static_cast<std::uint8_t>(payloads * 0x0101'0101'0101'0101 >> (8 * (count - 1)));
    }
    std::uint32_t bytes_in(std::uint32_t first, std::uint32_t count) const {
        std::uint32_t bytes = 0;
        for (std::uint32_t done = 0; done < count; done += group_frames) {
            bytes += bytes_in_group(first + done, std::min(count - done, group_frames));
        }
        return bytes;
    }

    void add_turn(const ByteRange& names) {
        std::uint8_t& latest = latest_ranges_[raw(names.encoder) % latest_ranges_.size()];
        if (ranges_.empty() || !ranges_[latest].is_continued_by(names)) [[unlikely]] {
            if (names.size == 0) {
                return;
            }
            latest = static_cast<std::uint8_t>(ranges_.size());
            ranges_.push_back(names.part(0, 0));
        }
        ByteRange& range = ranges_[latest];
        const Turn turn{static_cast<std::uint16_t>(range.size), static_cast<std::uint8_t>(names.size), latest};
        range.size += names.size;
        turns_.push_back(turn);
    }

    std::uint32_t frames_ = 0;
    std::vector<ByteRange> ranges_;
    std::vector<Turn> turns_;
    std::array<std::uint8_t, most_ranges> latest_ranges_{};  ///< By encoder, as a hint.
    std::array<std::uint16_t, most_frames / group_frames> first_turns_{};
    std::array<std::uint8_t, most_frames + group_frames> payloads_{};
};

}  // namespace tracefab
