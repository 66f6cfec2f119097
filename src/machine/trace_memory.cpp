#include "machine/trace_memory.hpp"

#include <algorithm>
#include <random>

#include "host/lists.hpp"
#include "tracefab/formats/etm4/packets.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab {
namespace {

/// Calls `visit(address, size, done)` for contiguous pieces, by default small enough to hold on the host.
template <class Visit>
void for_each_piece(const BufferPart& part, Visit&& visit, std::uint64_t largest = 64 * kibibyte) {
    for (std::uint64_t done = 0; done < part.size;) {
        const std::uint64_t offset = (part.offset + done) % part.buffer.size;
        const std::uint64_t size =
            std::min({part.size - done, part.buffer.contiguous_from(offset), largest - offset % largest});
        visit(part.buffer.address_of(offset), size, done);
        done += size;
    }
}

template <class Visit>
void for_each_stretch(const BufferPart& part, Visit&& visit) {
    for_each_piece(part, visit, part.buffer.size);
}

/// The bytes of a part before its first whole frame, and after its last. Only a TRBE's trace has any.
std::pair<std::uint64_t, std::uint64_t> odd_ends_of(const BufferPart& part) {
    const std::uint64_t head = std::min(part.size, round_up(part.offset, frame_size) - part.offset);
    return {head, (part.size - head) % frame_size};
}

BufferPart whole_frames_of(const BufferPart& part) {
    const auto [head, tail] = odd_ends_of(part);
    return part.part(head, part.size - head - tail);
}

/// Makes a new copy of each byte, which `visit` must dispose of.
template <class Visit>
void visit_copies(Shadow& shadow, const BufferPart& part, const Visit& visit) {
    FrameNames names;
    for_each_piece(whole_frames_of(part), [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        names.clear();
        shadow.copy(address, size / frame_size, names);
        std::for_each(names.ranges.begin(), names.ranges.end(), visit);
    });
}

}  // namespace

TraceMemory::TraceMemory(Memory& memory, Ledger& ledger, std::uint64_t system_page_size)
    : contents_(memory.contents()),
      ledger_(ledger),
      system_page_size_(system_page_size),
      next_free_(Address{round_up(raw(memory.params().base), system_page_size)}),
      end_(memory.params().base + memory.params().size) {
    ledger.follow_software();
    ledger.set_witness(landmarks_);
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
    ledger_.memory().lose(address, 1, Loss::Overwritten);
}

template <class Visit>
void TraceMemory::read_within_frame(const BufferPart& part, Visit&& visit) {
    if (part.size == 0) {
        return;
    }
    const Address address = part.buffer.address_of(part.offset % part.buffer.size);
    const std::uint64_t before = raw(address) % frame_size;
    Bytes bytes(part.size);
    contents_.read(address, bytes);
    FrameNames all;
    ledger_.memory().copy(address, 1, all);
    FrameNames names;
    visit_part(all.ranges, before, part.size, [&names](const ByteRange& range) { names.ranges.push_back(range); });
    names.payloads.push_back(static_cast<std::uint8_t>(sum_of(names.ranges, &ByteRange::size)));
    // The lightest cause, since the frame's own copies will tell the true one.
    const auto drop = [this](const ByteRange& range) { ledger_.lose(range, Loss::Filtered); };
    visit_part(all.ranges, 0, before, drop);
    visit_part(all.ranges, before + part.size, frame_size, drop);
    visit(bytes, names);
}

template <class Visit>
void TraceMemory::read_named(const BufferPart& part, Afterwards afterwards, Visit&& visit) {
    const auto [head, tail] = odd_ends_of(part);
    read_within_frame(part.part(0, head), [&](ByteView bytes, const FrameNames& names) { visit(bytes, names, 0); });
    Bytes frames;
    FrameNames names;
    for_each_piece(whole_frames_of(part), [&, before = head](Address address, std::uint64_t size, std::uint64_t done) {
        frames.resize(size);
        contents_.read(address, frames);
        names.clear();
        if (afterwards == Afterwards::Gone) {
            ledger_.memory().take(address, size / frame_size, names);
        } else {
            ledger_.memory().copy(address, size / frame_size, names);
        }
        visit(frames, names, before + done);
    });
    const std::uint64_t rest = part.size - tail;
    read_within_frame(part.part(rest, tail), [&](ByteView bytes, const FrameNames& last) { visit(bytes, last, rest); });
}

void TraceMemory::copy(const BufferPart& from, const Buffer& to, std::uint64_t to_offset) {
    for_each_stretch(from, [&](Address source, std::uint64_t length, std::uint64_t before) {
        for_each_stretch({to, to_offset + before, length}, [&](Address target, std::uint64_t size, std::uint64_t done) {
            contents_.copy(source + done, size, target);
            ledger_.memory().copy(source + done, size / frame_size, target, Loss::Overwritten);
        });
    });
}

void TraceMemory::store_read_out(const std::string& sink, ByteView frames, const Buffer& to, std::uint64_t to_offset) {
    FrameNames names = ledger_.ram(sink).take_read_out();
    // A sink that never stopped gives all ones, which are no frames and have no names.
    names.payloads.resize(frames.size() / frame_size);
    store(frames, names, to, to_offset);
}

void TraceMemory::store(ByteView frames, const FrameNames& names, const Buffer& to, std::uint64_t to_offset) {
    NameReader reader(names.ranges);
    for_each_piece({to, to_offset, frames.size()}, [&](Address address, std::uint64_t size, std::uint64_t done) {
        contents_.write(address, frames.subspan(done, size));
        const auto payloads = std::span(names.payloads).subspan(done / frame_size, size / frame_size);
        FrameNames piece{.payloads = {payloads.begin(), payloads.end()}};
        reader.read(static_cast<std::uint32_t>(sum_of(payloads)),
                    [&piece](const ByteRange& range) { piece.ranges.push_back(range); });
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

void TraceMemory::pad(const BufferPart& part) {
    for_each_piece(part, [this](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        contents_.write(address, Bytes(size, etm4::ignore_packet));
    });
    give_up(whole_frames_of(part), Loss::BufferFull);
}

void TraceMemory::give_up_within(const BufferPart& part, Loss cause) {
    give_up(whole_frames_of(part), cause);
}

void TraceMemory::write_barrier(const BufferPart& part) {
    if (part.size > part.buffer.size) {
        return;
    }
    const Address address = part.buffer.address_of(part.offset % part.buffer.size);
    contents_.write(address, barrier_frame);
    ledger_.memory().lose(address, 1, Loss::Barrier);
}

void TraceMemory::give_up(const std::string& sink, const BufferPart& part, Loss cause) {
    Shadow& shadow = ledger_.ram(sink);
    for_each_stretch(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        shadow.lose(address, size / frame_size, cause);
    });
}

void TraceMemory::pass_over(const std::string& sink, const BufferPart& part, Loss cause) {
    visit_copies(ledger_.ram(sink), part, [&](const ByteRange& range) { ledger_.lose(range, cause); });
}

void TraceMemory::deliver(const BufferPart& part, FrameDelivery& delivery, const Write& write, Afterwards afterwards) {
    before_delivery();
    read_named(part, afterwards, [&](ByteView frames, const FrameNames& names, std::uint64_t /*done*/) {
        write(frames);
        delivery.deliver(frames, names);
    });
}

void TraceMemory::discard(const BufferPart& part) {
    for_each_stretch(part, [this](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        contents_.discard(address, size);
    });
}

void TraceMemory::deliver_unlisted(const BufferPart& part, const Write& write) {
    peek(part, write);
    visit_copies(ledger_.memory(), part, [this](const ByteRange& range) { ledger_.deliver(range, false); });
}

void TraceMemory::stream(const BufferPart& part, FrameDelivery& delivery, const Write& write,
                         const std::function<void()>& on_break) {
    before_delivery();
    read_named(part, Afterwards::Kept, [&](ByteView frames, const FrameNames& names, std::uint64_t done) {
        if (done == 0) {
            delivery.join(frames, names, on_break);
        } else {
            delivery.deliver(frames, names);
        }
        write(frames);
    });
}

void TraceMemory::stream_read_out(const std::string& store, ByteView frames, FrameDelivery& delivery,
                                  const std::function<void()>& on_break) {
    before_delivery();
    FrameNames names = ledger_.ram(store).take_read_out();
    if (names.payloads.size() * frame_size != frames.size()) {
        for (const ByteRange& range : names.ranges) {
            ledger_.lose(range, Loss::Unread);
        }
        names = {.payloads = Bytes(frames.size() / frame_size)};
    }
    delivery.join(frames, names, on_break);
}

void TraceMemory::peek(const BufferPart& part, const Write& write) const {
    Bytes bytes;
    for_each_piece(part, [&](Address address, std::uint64_t size, std::uint64_t /*done*/) {
        bytes.resize(size);
        contents_.read(address, bytes);
        write(bytes);
    });
}

}  // namespace tracefab
