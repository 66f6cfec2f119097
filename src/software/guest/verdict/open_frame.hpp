#pragma once

#include <algorithm>

#include "software/guest/verdict/frame_journal.hpp"
#include "tracefab/formats/etm4/packets.hpp"

namespace tracefab::guest {

/// Gathers a TRBE's writes, which have any size, into the whole frames that a journal keeps.
class OpenFrame {
public:
    void add(FrameJournal& journal, Address address, ByteView bytes, const FrameNames& names) {
        for (std::size_t done = 0; done != bytes.size();) {
            address_ = bytes_.empty() ? address + done : address_;
            const ByteView part = bytes.subspan(done, std::min(bytes.size() - done, frame_size - bytes_.size()));
            bytes_.insert(bytes_.end(), part.begin(), part.end());
            visit_part(names.ranges, done, part.size(),
                       [this](const ByteRange& range) { append_range(names_.ranges, range); });
            done += part.size();
            if (bytes_.size() == frame_size) {
                close(journal);
            }
        }
    }

    /// Returns how many bytes of padding that took.
    std::size_t close(FrameJournal& journal) {
        const std::size_t size = bytes_.size();
        if (size == 0) {
            return 0;
        }
        names_.payloads.assign(1, static_cast<std::uint8_t>(size));
        bytes_.resize(frame_size, etm4::ignore_packet);
        journal.append(bytes_, names_, address_);
        bytes_.clear();
        names_.clear();
        return frame_size - size;
    }

private:
    Address address_{};
    Bytes bytes_;
    FrameNames names_;
};

}  // namespace tracefab::guest
