// The model's end of what qemu/guest/wire.hpp describes.
#pragma once

#include <chrono>
#include <optional>
#include <span>

#include "host/temporary_file.hpp"
#include "qemu/guest/wire.hpp"

namespace tracefab::guest {

class Link {
public:
    explicit Link(const qemu::GuestBoard::Setup& setup);

    const TemporaryFile& file() const { return file_; }
    /// What the kernel may use, and the window above it.
    std::span<std::uint8_t> ram() const { return {memory_, qemu::window_offset}; }
    std::span<std::uint8_t> window() const { return {memory_ + qemu::window_offset, qemu::window_size}; }
    qemu::GuestBoard& board() const { return *board_; }

    /// The next chunk, valid until the next call; nothing if none comes in that time.
    std::optional<std::span<const qemu::News>> next(std::chrono::milliseconds patience);
    /// The guest goes on at that time, unless it is past it.
    void answer(Time now) {
        board_->model_time = now;
        sem_post(&board_->answered);
    }

private:
    TemporaryFile file_;
    std::uint8_t* memory_;
    qemu::GuestBoard* board_ = nullptr;
    std::size_t chunks_taken_ = 0;
    bool holds_chunk_ = false;
};

}  // namespace tracefab::guest
