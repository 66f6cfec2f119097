// The reading end of what qemu/capture/wire.hpp describes.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/binary_file.hpp"
#include "host/temporary_file.hpp"
#include "qemu/capture/wire.hpp"
#include "workload/capture/capture.hpp"

namespace tracefab {

/// Throws if not.
void require_sound_message(bool sound);

/// Removes a struct from the front of `bytes`.
template <class Struct>
Struct take_struct(ByteView& bytes) {
    require_sound_message(bytes.size() >= sizeof(Struct));
    Struct value;
    std::memcpy(&value, bytes.data(), sizeof(value));
    bytes = bytes.subspan(sizeof(value));
    return value;
}

/// The memory that all QEMU processes of a capture share with it. Only the parts in use take up any.
class SharedBoard {
public:
    static constexpr qemu::RingNumber first_ring = 0;

    explicit SharedBoard(const CaptureOptions& options);

    qemu::Board* operator->() const { return board_; }
    /// By which a process opens it without holding a descriptor, which the guest could close.
    const std::string& path() const { return path_; }
    qemu::RingNumber ring_count() const { return ring_count_; }
    qemu::Ring& ring(qemu::RingNumber number) const;
    void free_ring(qemu::RingNumber number);

private:
    qemu::RingNumber ring_count_;
    TemporaryFile file_;
    std::string path_;
    qemu::Board* board_;
};

class RingReader {
public:
    struct Message {
        qemu::MessageKind kind;
        ByteView bytes;  ///< Valid until the next is taken.
    };

    RingReader(const SharedBoard& board, qemu::RingNumber number) : ring_(board.ring(number)), number_(number) {}

    qemu::RingNumber number() const { return number_; }
    qemu::Ring& ring() const { return ring_; }

    /// Takes note of what has been written since the last look. Returns how many words are waiting.
    std::uint64_t look();
    /// The waiting words, up to where the ring wraps.
    std::span<const qemu::Word> words() const;
    void skip(std::size_t words) { position_ += words; }
    /// None if no word is waiting. Otherwise a message must be next.
    std::optional<qemu::Stamp> next_stamp() const;
    Message take_message();
    /// Tells the plugin that all that was taken has been acted on.
    void acknowledge() { ring_.tail.store(position_, std::memory_order_release); }

    /// The task's thread has ended, and all its words are taken.
    bool is_finished() const;

private:
    qemu::Word word_at(std::uint64_t offset) const { return ring_.words[(position_ + offset) % qemu::Ring::capacity]; }

    qemu::Ring& ring_;
    qemu::RingNumber number_;
    std::uint64_t position_ = 0;
    std::uint64_t head_ = 0;
    std::vector<qemu::Word> message_;
};

}  // namespace tracefab
