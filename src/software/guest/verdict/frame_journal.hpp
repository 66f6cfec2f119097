#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/binary_file.hpp"
#include "host/temporary_file.hpp"
#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::guest {

/// Every frame that one sink has given software, with the names of its bytes. All but the newest lie on disk.
/// Frames are numbered from 0.
class FrameJournal {
public:
    /// `address` is where the frames were written, if that was to memory.
    void append(ByteView frames, const FrameNames& names, std::optional<Address> address);

    std::uint64_t size() const { return starts_.size() * frames_in_chunk + open_.names.payloads.size(); }
    /// At least that frame, and perhaps later ones. They last until the next call.
    ByteView frames_from(std::uint64_t first);
    /// Of as many as frames_from() gives, or fewer.
    FrameNames names_of(std::uint64_t first, std::uint64_t count);
    std::optional<Address> address_of(std::uint64_t frame);

private:
    static constexpr std::uint64_t frames_in_chunk = 1024;

    /// From this frame of the chunk on, addresses rise with the frames.
    struct Placement {
        std::uint64_t frame = 0;
        Address address{};
    };
    struct Chunk {
        Bytes frames;
        FrameNames names;
        std::vector<Placement> placements;
    };
    struct Stored {
        off_t position = 0;
        std::uint32_t ranges = 0;
        std::uint32_t placements = 0;
    };

    void seal();
    const Chunk& chunk_of(std::uint64_t frame);

    std::optional<TemporaryFile> file_;
    std::vector<Stored> starts_;
    Chunk open_;
    Chunk loaded_;
    std::optional<std::size_t> loaded_number_;
};

}  // namespace tracefab::guest
