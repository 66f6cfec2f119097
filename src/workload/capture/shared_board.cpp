#include "workload/capture/shared_board.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace tracefab {
namespace {

constexpr std::uint64_t stamp_words = sizeof(qemu::Stamp) / sizeof(qemu::Word);

/// The board counts in full against the limits on file size and address space.
qemu::RingNumber rings_within_limits() {
    constexpr rlim_t share_of_address_space = 16;
    rlimit file{};
    rlimit space{};
    getrlimit(RLIMIT_FSIZE, &file);
    getrlimit(RLIMIT_AS, &space);
    const rlim_t room = std::min(file.rlim_cur, space.rlim_cur / share_of_address_space);
    const rlim_t rings = (room - std::min<rlim_t>(room, qemu::space_for<qemu::Board>)) / qemu::space_for<qemu::Ring>;
    return static_cast<qemu::RingNumber>(std::clamp<rlim_t>(rings, 1, qemu::most_rings));
}

}  // namespace

void require_sound_message(bool sound) {
    if (!sound) {
        throw std::runtime_error(
            "the QEMU plugin sent nonsense: it is from another build, or the program overwrote it");
    }
}

SharedBoard::SharedBoard(const CaptureOptions& options)
    : ring_count_(rings_within_limits()),
      file_(TemporaryFile::Kind::InMemory),
      path_(fmt::format("/proc/{}/fd/{}", getpid(), file_.descriptor())),
      board_(new (file_.share(qemu::Board::size_with(ring_count_), "shared memory for QEMU")) qemu::Board) {
    board_->reader = getpid();
    board_->ring_count = ring_count_;
    board_->max_instructions = options.max_instructions.value_or(std::numeric_limits<std::uint64_t>::max());
    board_->max_sleep = options.max_sleep.value_or(Time::never());
    board_->taken[first_ring] = true;
}

qemu::Ring& SharedBoard::ring(qemu::RingNumber number) const {
    require_sound_message(number < ring_count_);
    return board_->ring(number);
}

void SharedBoard::free_ring(qemu::RingNumber number) {
    if (madvise(&ring(number), qemu::space_for<qemu::Ring>, MADV_REMOVE) != 0) {
        std::memset(static_cast<void*>(&ring(number)), 0, sizeof(qemu::Ring));
    }
    board_->taken[number] = false;
}

std::uint64_t RingReader::look() {
    head_ = ring_.head.load(std::memory_order_acquire);
    if (head_ - position_ > qemu::Ring::capacity) {
        throw std::runtime_error("the program has overwritten the memory of the QEMU plugin");
    }
    return head_ - position_;
}

std::span<const qemu::Word> RingReader::words() const {
    const auto to_wrap = std::span<const qemu::Word>(ring_.words).subspan(position_ % qemu::Ring::capacity);
    return to_wrap.first(std::min(head_ - position_, to_wrap.size()));
}

std::optional<qemu::Stamp> RingReader::next_stamp() const {
    if (position_ == head_) {
        return std::nullopt;
    }
    require_sound_message(qemu::is_message.is_set(word_at(0)) && head_ - position_ > stamp_words);
    return qemu::Stamp{word_at(2)} << std::numeric_limits<qemu::Word>::digits | word_at(1);
}

RingReader::Message RingReader::take_message() {
    const qemu::Word header = word_at(0);
    const std::size_t size = qemu::message_bytes.get(header);
    const std::size_t words = divide_up(size, sizeof(qemu::Word));
    require_sound_message(words < head_ - position_ && words >= stamp_words);
    message_.resize(words);
    for (std::size_t index = 0; index < words; ++index) {
        message_[index] = word_at(1 + index);
    }
    position_ += 1 + words;
    const ByteView bytes(reinterpret_cast<const std::uint8_t*>(message_.data()), size);
    return {static_cast<qemu::MessageKind>(qemu::message_kind.get(header)),
            bytes.subspan(std::min(size, sizeof(qemu::Stamp)))};
}

bool RingReader::is_finished() const {
    return (ring_.owner & FUTEX_OWNER_DIED) != 0 && ring_.head == position_;
}

}  // namespace tracefab
