#include "os/trace_memory.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "tracefab/formats/frame.hpp"

namespace tracefab::os {
namespace {

/// Calls `visit(address, size, done)` for contiguous pieces that are small enough to hold on the host.
template <class Visit>
void for_each_piece(const BufferPart& part, Visit&& visit) {
    constexpr std::uint64_t largest_piece = 64 * kibibyte;
    for (std::uint64_t done = 0; done < part.size;) {
        const std::uint64_t offset = (part.offset + done) % part.buffer.size;
        const std::uint64_t size =
            std::min({part.size - done, part.buffer.contiguous_from(offset), largest_piece - offset % largest_piece});
        visit(part.buffer.address_of(offset), size, done);
        done += size;
    }
}

std::uint64_t payload_in(std::span<const std::uint8_t> payloads) {
    return std::accumulate(payloads.begin(), payloads.end(), std::uint64_t{0});
}

void lose_part(Shadow& shadow, const BufferPart& part, Loss cause) {
    if (!part.buffer.scattered && part.offset == 0) {
        shadow.lose(part.buffer.base, part.size / frame_size, cause);
        return;
    }
    for_each_piece(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        shadow.lose(address, size / frame_size, cause);
    });
}

/// Makes a new copy of each byte, which `visit` must dispose of.
template <class Visit>
void visit_copies(Shadow& shadow, const BufferPart& part, const Visit& visit) {
    FrameNames names;
    for_each_piece(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        names.clear();
        shadow.copy(address, size / frame_size, names);
        std::for_each(names.ranges.begin(), names.ranges.end(), visit);
    });
}

void lose_copy_of(Ledger& ledger, Shadow& shadow, const BufferPart& part, Loss cause) {
    visit_copies(shadow, part, [&](const ByteRange& range) { ledger.lose(range, cause); });
}

}  // namespace

/// Delivers frames as a decoder meets them: at the start, and after a barrier, it knows no ID until one is sent.
class FrameDelivery {
public:
    explicit FrameDelivery(Ledger& ledger) : ledger_(ledger), buffer_(ledger.new_buffer()) {}

    BufferId buffer() const { return buffer_; }

    void deliver(ByteView frames, const FrameNames& names) {
        NameQueue queue;
        for (const ByteRange& range : names.ranges) {
            queue.push(range);
        }
        std::uint32_t with_id = 0;
        const auto hand_over = [&](std::uint32_t count, bool has_id) {
            queue.pop(count, [&](const ByteRange& range) { ledger_.deliver(range, has_id, buffer_); });
        };
        for (std::size_t index = 0; index < names.payloads.size(); ++index) {
            const std::uint32_t payload = names.payloads[index];
            const std::uint32_t anonymous =
                std::min(payload, bytes_without_id(frames.subspan(index * frame_size).first<frame_size>()));
            if (anonymous != 0) {
                hand_over(std::exchange(with_id, 0), true);
                hand_over(anonymous, false);
            }
            with_id += payload - anonymous;
        }
        hand_over(with_id, true);
    }

    void deliver_bare(const FrameNames& names) {
        for (const ByteRange& range : names.ranges) {
            ledger_.deliver(range, true, buffer_);
        }
    }

private:
    std::uint32_t bytes_without_id(std::span<const std::uint8_t, frame_size> frame) {
        if (std::equal(frame.begin(), frame.end(), barrier_frame.begin())) {
            deformatter_ = {};
            return 0;
        }
        if (deformatter_.knows_id()) {
            return 0;
        }
        const UnpackedFrame unpacked = deformatter_.unpack(frame);
        return static_cast<std::uint32_t>(
            std::count_if(unpacked.begin(), unpacked.end(), [](const UnpackedFrame::Byte& byte) { return !byte.id; }));
    }

    Ledger& ledger_;
    BufferId buffer_;
    Deformatter deformatter_;
};

TraceMemory::TraceMemory(Memory& memory, Ledger& ledger, std::uint64_t system_page_size)
    : contents_(memory.contents()),
      ledger_(ledger),
      system_page_size_(system_page_size),
      next_free_(Address{round_up(raw(memory.params().base), system_page_size)}),
      end_(memory.params().base + memory.params().size) {
    ledger.follow_software();
    break_stream();
}

std::optional<Buffer> TraceMemory::allocate(std::uint64_t size, Address limit) {
    const Address end = std::min(end_, limit);
    if (next_free_ >= end || size > end - next_free_) {
        return std::nullopt;
    }
    return Buffer{std::exchange(next_free_, next_free_ + round_up(size, system_page_size_)), size};
}

std::optional<Buffer> TraceMemory::allocate_scattered(std::uint64_t size, Address limit) {
    const std::uint64_t count = divide_up(size, system_page_size_);
    // Every other page, so that a write that runs on over a page's end does not land in the buffer by luck.
    std::optional<Buffer> region = allocate(2 * count * system_page_size_, limit);
    if (region = region ? region : allocate(count * system_page_size_, limit); !region) {
        return std::nullopt;
    }
    PageList list{system_page_size_};
    std::mt19937_64 random(raw(region->base));
    for (std::uint64_t index = 0; index < count; ++index) {
        list.pages.push_back(region->base + index * (region->size / count));
        std::swap(list.pages.back(), list.pages[random() % list.pages.size()]);
    }
    return Buffer::of_pages(std::move(list));
}

void TraceMemory::free(const Buffer& buffer) {
    for (std::uint64_t offset = 0; offset < buffer.size; offset += buffer.contiguous_from(offset)) {
        ledger_.memory().lose(buffer.address_of(offset), buffer.contiguous_from(offset) / frame_size, Loss::Unread);
        contents_.discard(buffer.address_of(offset), buffer.contiguous_from(offset));
    }
}

std::uint64_t TraceMemory::read_word(Address address, unsigned size) const {
    std::uint64_t value = 0;
    contents_.read(address, {reinterpret_cast<std::uint8_t*>(&value), size});
    return value;
}

void TraceMemory::write_word(Address address, unsigned size, std::uint64_t value) {
    contents_.write(address, {reinterpret_cast<const std::uint8_t*>(&value), size});
    ledger_.memory().lose(address, 1, Loss::Unread);
}

void TraceMemory::copy(const BufferPart& from, const Buffer& to, std::uint64_t to_offset) {
    Bytes frames;
    FrameNames names;
    for_each_piece(from, [&](Address address, std::uint64_t size, std::uint64_t done) {
        frames.resize(size);
        contents_.read(address, frames);
        names.clear();
        ledger_.memory().copy(address, size / frame_size, names);
        store(frames, names, to, to_offset + done);
    });
}

void TraceMemory::store_read_out(const std::string& sink, ByteView frames, const Buffer& to, std::uint64_t to_offset) {
    FrameNames names = ledger_.ram(sink).take_read_out();
    // A sink that never stopped gives all ones, which are no frames and have no names.
    names.payloads.resize(frames.size() / frame_size);
    store(frames, names, to, to_offset);
}

void TraceMemory::store(ByteView frames, const FrameNames& names, const Buffer& to, std::uint64_t to_offset) {
    std::uint64_t named = 0;
    for_each_piece({to, to_offset, frames.size()}, [&](Address address, std::uint64_t size, std::uint64_t done) {
        contents_.write(address, frames.subspan(done, size));
        const auto payloads = std::span(names.payloads).subspan(done / frame_size, size / frame_size);
        FrameNames piece{.payloads = {payloads.begin(), payloads.end()}};
        visit_part(names.ranges, named, payload_in(payloads),
                   [&](const ByteRange& range) { piece.ranges.push_back(range); });
        named += payload_in(payloads);
        ledger_.memory().put(address, piece, Loss::Overwritten);
    });
}

void TraceMemory::rotate(const BufferPart& part, std::uint64_t first) {
    Bytes frames;
    FrameNames names;
    for (const BufferPart& half : {part.part(first, part.size - first), part.part(0, first)}) {
        for_each_piece(half, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
            frames.resize(frames.size() + size);
            contents_.read(address, std::span(frames).last(size));
            ledger_.memory().take(address, size / frame_size, names);
        });
    }
    store(frames, names, part.buffer, part.offset);
}

void TraceMemory::clear(const BufferPart& part) {
    store(Bytes(part.size), {.payloads = Bytes(part.size / frame_size)}, part.buffer, part.offset);
}

void TraceMemory::write_barrier(const BufferPart& part) {
    if (part.size > part.buffer.size) {
        return;
    }
    const Address address = part.buffer.address_of(part.offset % part.buffer.size);
    contents_.write(address, barrier_frame);
    ledger_.memory().lose(address, 1, Loss::Barrier);
}

void TraceMemory::give_up(const BufferPart& part, Loss cause) {
    lose_part(ledger_.memory(), part, cause);
}

void TraceMemory::give_up(const std::string& sink, const BufferPart& part, Loss cause) {
    lose_part(ledger_.ram(sink), part, cause);
}

void TraceMemory::pass_over(const BufferPart& part, Loss cause) {
    lose_copy_of(ledger_, ledger_.memory(), part, cause);
}

void TraceMemory::pass_over(const std::string& sink, const BufferPart& part, Loss cause) {
    lose_copy_of(ledger_, ledger_.ram(sink), part, cause);
}

BufferId TraceMemory::deliver(const BufferPart& part, const std::function<void(ByteView)>& write, bool framed,
                              Afterwards afterwards) {
    FrameDelivery delivery(ledger_);
    Bytes frames;
    FrameNames names;
    for_each_piece(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        frames.resize(size);
        contents_.read(address, frames);
        write(frames);
        names.clear();
        if (afterwards == Afterwards::Gone) {
            contents_.discard(address, size);
            ledger_.memory().take(address, size / frame_size, names);
        } else {
            ledger_.memory().copy(address, size / frame_size, names);
        }
        if (framed) {
            delivery.deliver(frames, names);
        } else {
            delivery.deliver_bare(names);
        }
    });
    return delivery.buffer();
}

void TraceMemory::deliver_unlisted(const BufferPart& part, const std::function<void(ByteView)>& write) {
    peek(part, write);
    visit_copies(ledger_.memory(), part, [this](const ByteRange& range) { ledger_.deliver(range, false); });
}

void TraceMemory::stream(const BufferPart& part, const std::function<void(ByteView)>& write) {
    Bytes frames;
    FrameNames names;
    for_each_piece(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        frames.resize(size);
        contents_.read(address, frames);
        write(frames);
        names.clear();
        ledger_.memory().copy(address, size / frame_size, names);
        stream_->deliver(frames, names);
    });
}

void TraceMemory::stream_read_out(const std::string& store, ByteView frames) {
    const FrameNames names = ledger_.ram(store).take_read_out();
    if (names.payloads.size() * frame_size == frames.size()) {
        stream_->deliver(frames, names);
        return;
    }
    for (const ByteRange& range : names.ranges) {
        ledger_.lose(range, Loss::Unread);
    }
}

void TraceMemory::break_stream() {
    stream_ = std::make_shared<FrameDelivery>(ledger_);
}

void TraceMemory::peek(const BufferPart& part, const std::function<void(ByteView)>& write) const {
    Bytes bytes;
    for_each_piece(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        bytes.resize(size);
        contents_.read(address, bytes);
        write(bytes);
    });
}

}  // namespace tracefab::os
