#pragma once

#include <algorithm>
#include <optional>

#include "host/binary_file.hpp"
#include "tracefab/formats/etm4/packets.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::guest {

/// Looks into a file of any size at any offset.
class FileWindow {
public:
    explicit FileWindow(const std::filesystem::path& path) : file_(path) {}

    std::uint64_t size() const { return file_.size(); }
    /// At least `least` bytes, which the file must have, and perhaps more. They last until the next call.
    ByteView from(std::uint64_t offset, std::uint64_t least = frame_size) {
        if (offset < start_ || offset + least > start_ + bytes_.size()) {
            file_.seek(start_ = offset);
            const std::uint64_t real = std::min(file_.remaining(), padded_from_ - std::min(offset, padded_from_));
            const std::uint64_t wanted = std::max(least, 16 * kibibyte);
            bytes_ = file_.read(padded_from_ != UINT64_MAX ? std::min(real, wanted)
                                                           : std::max(least, std::min(real, wanted)));
            if (offset + bytes_.size() == padded_from_) {
                bytes_.resize(bytes_.size() + frame_size, etm4::ignore_packet);
            }
        }
        return ByteView(bytes_).subspan(offset - start_);
    }
    ByteView frame_at(std::uint64_t offset) { return from(offset).first(frame_size); }
    /// Makes the file seem to have a frame of Ignore packets there, as the last of a TRBE's harvest has in its journal.
    void pad_from(std::optional<std::uint64_t> offset) {
        padded_from_ = offset.value_or(UINT64_MAX);
        bytes_.clear();
    }

private:
    FileReader file_;
    std::uint64_t start_ = 0;
    Bytes bytes_;
    std::uint64_t padded_from_ = UINT64_MAX;
};

}  // namespace tracefab::guest
