#include "software/guest/link.hpp"

#include <utility>

namespace tracefab::guest {

Link::Link(const qemu::GuestBoard::Setup& setup) : memory_(file_.share(qemu::guest_memory_size, "the guest's memory")) {
    board_ = new (memory_ + qemu::guest_ram_size) qemu::GuestBoard{.setup = setup};
    constexpr int between_processes = 1;
    sem_init(&board_->filled, between_processes, 0);
    sem_init(&board_->emptied, between_processes, static_cast<unsigned>(board_->chunks.size() - 1));
    sem_init(&board_->answered, between_processes, 0);
}

std::optional<std::span<const qemu::News>> Link::next(std::chrono::milliseconds patience) {
    if (std::exchange(holds_chunk_, false)) {
        sem_post(&board_->emptied);
    }
    if (!qemu::takes_soon(board_->filled)) {
        const auto end = std::chrono::steady_clock::now().time_since_epoch() + patience;
        const auto whole = std::chrono::floor<std::chrono::seconds>(end);
        const timespec deadline{whole.count(), std::chrono::nanoseconds(end - whole).count()};
        if (sem_clockwait(&board_->filled, CLOCK_MONOTONIC, &deadline) != 0) {
            return std::nullopt;
        }
    }
    holds_chunk_ = true;
    const qemu::NewsChunk& chunk = board_->chunks[chunks_taken_++ % board_->chunks.size()];
    return std::span(chunk.news).first(std::min(chunk.size, chunk.news.size()));
}

}  // namespace tracefab::guest
