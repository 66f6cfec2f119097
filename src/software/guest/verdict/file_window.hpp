#pragma once

#include <algorithm>

#include "host/binary_file.hpp"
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
            bytes_ = file_.read(std::max(least, std::min(file_.remaining(), 16 * kibibyte)));
        }
        return ByteView(bytes_).subspan(offset - start_);
    }
    ByteView frame_at(std::uint64_t offset) { return from(offset).first(frame_size); }

private:
    FileReader file_;
    std::uint64_t start_ = 0;
    Bytes bytes_;
};

}  // namespace tracefab::guest
