// The TRBE's output: reads of the page tables, and bursts.
#include <algorithm>
#include <array>
#include <cstring>

#include "tracefab/formats/frame.hpp"
#include "tracefab/trbe/trbe.hpp"

namespace tracefab {

Trbe::Write Trbe::next_write() const {
    if (stretches_.empty()) {
        return {};
    }
    const Stretch& stretch = stretches_.front();
    const std::uint64_t address = raw(stretch.address);
    const auto whole = static_cast<std::uint32_t>(params_.burst_size - address % params_.burst_size);
    if (stretch.size < whole && stretches_.size() == 1 && owed_ == 0) {
        return {};
    }
    // AXI's strobes are not modelled, so odd bytes go as beats of their own.
    constexpr std::uint32_t unit = frame_size;
    const std::uint32_t held = std::min(whole, stretch.size);
    if (const auto odd = static_cast<std::uint32_t>(address % unit); odd != 0 || held < unit) {
        return {std::min(held, unit - odd), 1};
    }
    const std::uint32_t width = params_.memory_width / 8;
    if (width > unit && (address % width != 0 || held < width)) {
        return {unit, unit};
    }
    return {static_cast<std::uint32_t>(align_down(held, std::max(width, unit))), width};
}

void Trbe::move_out(Cycle cycle) {
    if (response_due() <= cycle) {
        take_response(cycle);
    }
    if (const AxiTransfer* reply = axi.front(AxiChannel::ReadData)) {
        std::uint64_t word = 0;
        std::memcpy(&word, reply->data.data(), sizeof word);
        if (!std::exchange(is_read_stale_, false)) {
            walk_.take(reply->response == AxiResponse::Okay ? std::optional(word) : std::nullopt);
        }
        is_reading_ = false;
        axi.pop(AxiChannel::ReadData);
    }
    if (writer_.free_from() > cycle) {
        return;
    }
    if (needs_walk() && !writer_.is_sending()) {
        translate();
    }
    if (!fifo_.empty() && walk_.is_at(next_address()) && walk_.fault()) {
        abort(*walk_.fault(), next_address());
    } else if (can_write()) {
        start_write();
    }
    if (writer_.is_sending()) {
        writer_.send();
    }
}

// It translates the granule that it will write next, without waiting for a burst to be whole.
bool Trbe::needs_walk() const {
    return !is_reading_ && (is_collecting() || !fifo_.empty()) && (!walk_.is_at(next_address()) || walk_.wanted());
}

void Trbe::translate() {
    if (!walk_.is_at(next_address())) {
        walk_.begin(next_address());
    }
    if (walk_.wanted() && axi.can_send(AxiChannel::ReadAddress)) {
        axi.send(AxiChannel::ReadAddress, {.address = *walk_.wanted(), .beat_size = vmsa::Descriptor::size});
        is_reading_ = true;
        ++table_reads_;
    }
}

void Trbe::start_write() {
    const Write write = next_write();
    Stretch& stretch = stretches_.front();
    const Address physical = walk_.physical(stretch.address);
    const bool spoils =
        std::exchange(spoils_next_write_, false) || (errata_.corrupt_data && raw(physical) % trbe::granule == 0);
    std::span<const std::uint8_t> data(fifo_.data(), write.bytes);
    std::array<std::uint8_t, BurstWriter::largest_burst> spoilt;  // NOLINT(*-member-init): it is seldom needed
    if (spoils) [[unlikely]] {
        std::ranges::transform(data, spoilt.begin(), std::bit_not<std::uint8_t>{});
        data = std::span(spoilt).first(write.bytes);
    }
    FrameNames& names = writer_.start_bytes(physical, data, write.beat_size, stretch.overwritten);
    fifo_.pop(write.bytes, [&](const ByteRange& range) {
        if (spoils) [[unlikely]] {
            lose(range, Loss::Erratum);
        }
        names.ranges.push_back(spoils ? ByteRange{.size = range.size} : range);
    });
    owed_ -= std::min(owed_, write.bytes);
    stretch.address = stretch.address + write.bytes;
    stretches_.pop((stretch.size -= write.bytes) == 0 ? 1 : 0);
}

void Trbe::take_response(Cycle edge) {
    const BurstWriter::Outcome burst = writer_.take_response(edge);
    responded_at_ = edge;
    if (burst.succeeded) {
        ++bursts_;
        bytes_written_ += burst.bytes;
    } else if (!burst.disowned) {
        // The error comes late, so the pointer says nothing of where it was.
        abort(raw(trbe::Fault::External), pointer_);
    }
}

}  // namespace tracefab
