#include "files/snapshot/port_capture.hpp"

#include <algorithm>

#include "host/binary_file.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {
namespace {

/// No frame can hold a sync, since its first byte would be the reserved ID 0x7F.
class SyncRemover {
public:
    void take(std::uint8_t byte, Bytes& frames) {
        last_four_ = last_four_ >> 8U | std::uint32_t{byte} << 24U;
        held_.push_back(byte);
        if (last_four_ == get_le<std::uint32_t>(full_sync)) {
            if (is_in_step_ && held_.size() > full_sync.size()) {
                frames.insert(frames.end(), barrier_frame.begin(), barrier_frame.end());
            }
            is_in_step_ = true;
            held_.clear();
        } else if (!is_in_step_) {
            held_.clear();
        } else if (held_.size() % half_sync.size() == 0 && std::ranges::equal(ByteView(held_).last(2), half_sync)) {
            held_.resize(held_.size() - half_sync.size());
        } else if (held_.size() == frame_size) {
            frames.insert(frames.end(), held_.begin(), held_.end());
            held_.clear();
        }
    }

private:
    std::uint32_t last_four_ = 0;
    bool is_in_step_ = false;
    Bytes held_;
};

}  // namespace

bool looks_like_port_capture(const std::filesystem::path& file) {
    FileReader reader(file);
    const Bytes start = reader.read(std::min(reader.size(), 64 * kibibyte));
    unsigned lone_syncs = 0;
    for (ByteView rest = start; rest.size() >= frame_size;) {
        const std::size_t offset = start.size() - rest.size();
        const bool is_barrier = offset % frame_size == 0 && std::ranges::equal(rest.first(frame_size), barrier_frame);
        // Damage to memory may make one, but hardly at the very start.
        if (!is_barrier && std::ranges::equal(rest.first(full_sync.size()), full_sync) &&
            (offset == 0 || ++lone_syncs == 2)) {
            return true;
        }
        rest = rest.subspan(is_barrier ? frame_size : 1);
    }
    return false;
}

std::shared_ptr<const TemporaryFile> frames_of_port_capture(const std::filesystem::path& file, bool is_from_dstream) {
    constexpr std::size_t dstream_block = 512;
    constexpr std::size_t dstream_payload = 504;
    auto out = std::make_shared<const TemporaryFile>(TemporaryFile::Kind::OnDisk);
    SyncRemover remover;
    for (FileReader reader(file); reader.remaining() != 0;) {
        const Bytes piece = reader.read(std::min<std::uint64_t>(reader.remaining(), 128 * dstream_block));
        Bytes frames;
        for (std::size_t index = 0; index < piece.size(); ++index) {
            if (!is_from_dstream || index % dstream_block < dstream_payload) {
                remover.take(piece[index], frames);
            }
        }
        out->append(std::as_bytes(std::span(frames)));
    }
    return out;
}

}  // namespace tracefab
