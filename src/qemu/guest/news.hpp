// The plugin's end of its channel to the model.
#pragma once

#include "qemu/guest/wire.hpp"

namespace tracefab::qemu {

class NewsWriter {
public:
    explicit NewsWriter(GuestBoard& board) : board_(board), chunk_(board.chunks.data()) {}

    void put(News news, unsigned cpu) {
        news.cpu = static_cast<std::uint8_t>(cpu);
        chunk_->news[chunk_->size++] = news;
        if (chunk_->size == chunk_->news.size()) {
            send();
        }
    }

    [[gnu::noinline]] void send() {
        sem_post(&board_.filled);
        take(board_.emptied);
        chunk_ = &board_.chunks[++chunks_sent_ % board_.chunks.size()];
        chunk_->size = 0;
    }
    /// Returns the model's time, once it has dealt with a question that was the last news.
    Time send_and_await_answer() {
        send();
        take(board_.answered);
        return board_.model_time;
    }
    void send_last() { sem_post(&board_.filled); }

private:
    static void take(sem_t& semaphore) {
        if (!takes_soon(semaphore)) {
            while (sem_wait(&semaphore) != 0) {
            }
        }
    }

    GuestBoard& board_;
    NewsChunk* chunk_;
    std::size_t chunks_sent_ = 0;
};

}  // namespace tracefab::qemu
