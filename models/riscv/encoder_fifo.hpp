#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "tracefab/base/bus/atb.hpp"
#include "tracefab/riscv/generator.hpp"

namespace tracefab::riscv {

/// A generator's output, as the FIFO that it enters. A message may be made ahead of its time; it counts, and can
/// leave, only once it has arrived.
class MessageFifo {
public:
    /// How much there is, so that what follows can be taken back.
    struct Extent {
        std::uint64_t bytes = 0;
        std::size_t messages = 0;
        std::size_t starts = 0;
    };

    explicit MessageFifo(std::uint32_t capacity) : capacity_(capacity) {}

    Output& output() { return output_; }

    std::uint64_t arrived() const { return arrived_; }
    std::uint64_t sent() const { return output_.bytes.sent(); }
    std::uint32_t level() const { return static_cast<std::uint32_t>(arrived_ - sent()); }
    bool is_full() const { return level() >= capacity_; }

    Cycle next_arrival() const { return cycle_of(next_); }
    /// The cycle whose messages will fill it, unless more leaves first.
    Cycle filling_cycle() {
        filler_ = std::max(filler_, next_);
        while (filler_ < output_.messages.size() && output_.messages[filler_].end < sent() + capacity_) {
            ++filler_;
        }
        return cycle_of(filler_);
    }
    /// Lets in the messages of the cycles before `cycle`. Returns the last of them, or null.
    const Output::Message* admit_before(Cycle cycle) {
        const Output::Message* last = nullptr;
        while (next_arrival() < cycle) {
            last = &output_.messages[next_++];
            arrived_ = last->end;
        }
        return last;
    }
    /// The next starting point among the bytes that have arrived, once; or null.
    const Output::Start* take_start() {
        const bool exists = next_start_ < output_.starts.size() && output_.starts[next_start_].offset < arrived_;
        return exists ? &output_.starts[next_start_++] : nullptr;
    }

    /// Takes up to `most` bytes of the oldest message.
    Beat pop(std::uint32_t most, EncoderId encoder) {
        const auto rest = static_cast<std::uint32_t>(output_.messages[head_].end - sent());
        Beat beat{.names = {sent(), std::min(rest, most), encoder}, .continues = rest > most};
        output_.bytes.pop_into(beat.data, beat.size());
        head_ += beat.continues ? 0 : 1;
        return beat;
    }

    Extent extent() const { return {output_.bytes.produced(), output_.messages.size(), output_.starts.size()}; }
    /// Messages that had arrived must be made again before any other call.
    void rewind(const Extent& extent) {
        output_.bytes.rewind(extent.bytes);
        output_.messages.resize(extent.messages);
        output_.starts.resize(extent.starts);
        filler_ = 0;
    }
    /// Frees what has left, which voids every Extent.
    void compact() {
        constexpr std::size_t distance = 256;
        if (head_ >= distance && head_ >= output_.messages.size() - head_) {
            output_.bytes.compact();
            erase_first(output_.messages, head_);
            erase_first(output_.starts, std::exchange(next_start_, 0));
            next_ -= std::exchange(head_, 0);
            filler_ = 0;
        }
    }

private:
    template <class Item>
    static void erase_first(std::vector<Item>& items, std::size_t count) {
        items.erase(items.begin(), items.begin() + static_cast<std::ptrdiff_t>(count));
    }
    Cycle cycle_of(std::size_t message) const {
        return message < output_.messages.size() ? output_.messages[message].cycle : Cycle::never();
    }

    std::uint32_t capacity_;
    Output output_;
    std::uint64_t arrived_ = 0;
    std::size_t head_ = 0;    ///< The message that is leaving.
    std::size_t next_ = 0;    ///< The first that has not arrived.
    std::size_t filler_ = 0;  ///< None before it can fill the FIFO.
    std::size_t next_start_ = 0;
};

}  // namespace tracefab::riscv
