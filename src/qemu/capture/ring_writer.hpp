#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <string_view>
#include <thread>

#include "qemu/capture/wire.hpp"

namespace tracefab::qemu {

/// The writing end of one task's ring.
class RingWriter {
public:
    /// Makes the calling thread the owner. After an exec, it goes on where the last program left off.
    void attach(Board& board, RingNumber number) {
        board_ = &board;
        ring_ = &board.ring(number);
        head_ = ring_->head;
        known_tail_ = ring_->tail;
        // Linux treats the one pending operation of an empty list as a lock that is held. QEMU has no use for the list.
        robust_list_head& list = ring_->owner_list;
        list = {.list = {&list.list}, .list_op_pending = reinterpret_cast<robust_list*>(&ring_->owner)};
        ring_->owner = gettid();
        syscall(SYS_set_robust_list, &list, sizeof(list));
        send(Started{gettid()});
    }

    bool is_attached() const { return ring_ != nullptr; }
    Ring& ring() const { return *ring_; }

    /// A translation starts to run. Each message leaves room for a Progress::period of these.
    void enter(Word id, std::uint32_t not_started) {
        put(id);
        publish_entry(not_started);
    }

    void enter(const Entered& entered, std::string_view code, std::uint32_t not_started) {
        put_message(entered, code);
        publish_entry(not_started);
    }

    template <class Message>
    void send(const Message& message, std::string_view attachment = {}) {
        put_message(message, attachment);
        ring_->head.store(head_, std::memory_order_release);
    }

    void wait_for_reader() { wait_for_room(Ring::capacity); }

    /// Dies if the reader has.
    template <class Condition>
    void wait_until(Condition is_met) const {
        constexpr std::chrono::microseconds longest_pause{2000};
        for (std::chrono::microseconds pause{20}; !is_met(); pause = std::min(pause * 3 / 2, longest_pause)) {
            if (kill(board_->reader, SIGCHLD) != 0 && errno == ESRCH) {
                raise(SIGKILL);
            }
            std::this_thread::sleep_for(pause);
        }
    }

private:
    [[gnu::noinline]] void wait_for_room(std::uint64_t words) {
        wait_until([&] {
            known_tail_ = ring_->tail.load(std::memory_order_acquire);
            return head_ + words - known_tail_ <= Ring::capacity;
        });
    }

    void put(Word word) { ring_->words[head_++ % Ring::capacity] = word; }

    void put_padded(const void* bytes, std::size_t size) {
        for (std::size_t offset = 0; offset < size; offset += sizeof(Word)) {
            Word word = 0;
            std::memcpy(&word, static_cast<const char*>(bytes) + offset, std::min(sizeof(word), size - offset));
            put(word);
        }
    }

    template <class Message>
    [[gnu::noinline]] void put_message(const Message& message, std::string_view attachment) {
        const std::size_t size = sizeof(Stamp) + round_up(sizeof(message), sizeof(Word)) + attachment.size();
        const std::size_t room = 1 + divide_up(size, sizeof(Word)) + Progress::period;
        if (head_ + room - known_tail_ > Ring::capacity) {
            wait_for_room(room);
        }
        const Stamp stamp = board_->next_stamp++;
        put(is_message.mask() | message_kind.of(raw(Message::kind)) | message_bytes.of(size));
        put_padded(&stamp, sizeof(stamp));
        put_padded(&message, sizeof(message));
        put_padded(attachment.data(), attachment.size());
    }

    /// In this order, a kill between the two steps can only shorten the record.
    void publish_entry(std::uint32_t not_started) {
        // Copies, since the compiler reads any member anew after an atomic store.
        Ring& ring = *ring_;
        const std::uint64_t head = head_;
        ring.not_started.store(not_started, std::memory_order_relaxed);
        ring.head.store(head, std::memory_order_release);
    }

    Board* board_ = nullptr;
    Ring* ring_ = nullptr;
    std::uint64_t head_ = 0;
    std::uint64_t known_tail_ = 0;
};

}  // namespace tracefab::qemu
