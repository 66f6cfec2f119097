#include "tracefab/tpiu/trace_port.hpp"

#include <algorithm>
#include <climits>
#include <utility>

namespace tracefab {
namespace {

Cycle crossing_delay(const TpiuParams& params) {
    return Cycle{params.synchronizer_stages} + one_cycle;
}

std::span<const std::uint8_t> bytes_of(IdleFill fill) {
    return fill == IdleFill::FullSync ? std::span<const std::uint8_t>(full_sync) : half_sync;
}

bool is_full_sync(std::span<const std::uint8_t> bytes) {
    return bytes.data() == full_sync.data();
}

unsigned bits_in(std::span<const std::uint8_t> bytes) {
    return static_cast<unsigned>(bytes.size()) * CHAR_BIT;
}

}  // namespace

TracePort::TracePort(const TpiuParams& params, Clocked& formatter, ClockDomain& clock, Output output)
    : Clocked(clock, Sway::Fabric),
      fifo(formatter, *this, params.fifo_depth, crossing_delay(params)),
      stopped(formatter, crossing_delay(params)),
      output_(std::move(output)),
      fill_(bytes_of(params.idle_fill)),
      capture_idle_(params.capture_idle) {}

void TracePort::reset() {
    fifo.reset();
    stopped.reset();
    width_ = 1;
    formatted_ = filling_ = sync_due_ = false;
    frames_since_sync_ = bits_left_ = pattern_bit_count_ = 0;
    piece_ = Piece::Sync;
    pattern_ = {};
    pattern_bits_ = 0;
}

void TracePort::set_width(unsigned pins) {
    skip_to(clock().cycle());
    width_ = pins;
}

void TracePort::set_pattern(std::uint32_t control, unsigned cycles) {
    skip_to(clock().cycle());
    if (pattern_.running()) {
        end_pattern();
    }
    pattern_.start(control, cycles);
    wake();
}

Cycle TracePort::tick(Cycle cycle) {
    skip_to(cycle - one_cycle);
    shifted_to_ = cycle;
    if (pattern_.running() && bits_left_ == 0) {
        obey_commands(cycle);
        shift_pattern_word();
    } else {
        shift_word(cycle);
    }
    return can_sleep() ? fifo.item_from() : cycle + one_cycle;
}

bool TracePort::can_sleep() const {
    return !pattern_.running() && !sync_due_ && (filling_ ? piece_ == Piece::HiddenFill : bits_left_ == 0);
}

void TracePort::skip_to(Cycle cycle) {
    const Cycle skipped = cycle - std::exchange(shifted_to_, cycle);
    if (filling_ && skipped != Cycle{0}) {
        // Fill has gone on unseen, and a frame can only follow a whole one.
        const unsigned length = bits_in(fill_);
        const auto shifted = static_cast<unsigned>(skipped.count() % length) * width_ % length;
        bits_left_ = (bits_left_ + length - shifted) % length;
    }
}

void TracePort::shift_word(Cycle cycle) {
    bool busy = false;
    for (unsigned room = width_; room != 0 && (bits_left_ != 0 || load_piece(cycle));) {
        const unsigned bits = std::min(room, bits_left_);
        room -= bits;
        bits_left_ -= bits;
        busy = busy || piece_ == Piece::Trace;
        if (bits_left_ == 0 && piece_ != Piece::HiddenFill) {
            frames_ += piece_ == Piece::Trace ? 1 : 0;
            output_(piece_bytes_, piece_ == Piece::Trace ? frame_.payload : 0);
        }
    }
    busy_cycles_ += busy ? 1 : 0;
}

bool TracePort::load_piece(Cycle cycle) {
    obey_commands(cycle);
    if (pattern_.running()) {
        return false;
    }
    if (std::exchange(sync_due_, false)) {
        load(Piece::Sync, full_sync);
    } else if (fifo.item_from() <= cycle) {
        frame_ = fifo.front().frame;
        fifo.pop();
        load(Piece::Trace, frame_.bytes);
        // The sync comes straight after this frame, as OpenCSD rejects one that follows a half sync.
        ++frames_since_sync_;
        sync_due_ = formatted_ && sync_period_ != 0 && frames_since_sync_ >= sync_period_;
    } else if (filling_) {
        const bool restarts_count = piece_ == Piece::Trace && is_full_sync(fill_);
        load(capture_idle_ || restarts_count ? Piece::Sync : Piece::HiddenFill, fill_);
    }
    return bits_left_ != 0;
}

void TracePort::load(Piece piece, std::span<const std::uint8_t> bytes) {
    piece_ = piece;
    piece_bytes_ = bytes;
    bits_left_ = bits_in(bytes);
    if (is_full_sync(bytes)) {
        frames_since_sync_ = 0;
    }
}

void TracePort::obey_commands(Cycle cycle) {
    for (; fifo.item_from() <= cycle && fifo.front().kind != PortItem::Kind::Trace; fifo.pop()) {
        const PortItem& command = fifo.front();
        const bool start = command.kind == PortItem::Kind::Start;
        formatted_ = start && command.mode != PortMode::Bypass;
        filling_ = start && command.mode == PortMode::Continuous;
        sync_due_ = formatted_;
        if (!start) {
            stopped.fire();
        }
    }
}

void TracePort::shift_pattern_word() {
    pattern_bits_ |= std::uint64_t{pattern_.next_word(width_)} << pattern_bit_count_;
    std::array<std::uint8_t, sizeof(std::uint32_t)> bytes{};
    std::size_t count = 0;
    for (pattern_bit_count_ += width_; pattern_bit_count_ >= CHAR_BIT; pattern_bit_count_ -= CHAR_BIT) {
        bytes[count++] = static_cast<std::uint8_t>(pattern_bits_);
        pattern_bits_ >>= CHAR_BIT;
    }
    if (count != 0) {
        output_({bytes.data(), count}, 0);
    }
    if (!pattern_.running()) {
        end_pattern();
    }
}

void TracePort::end_pattern() {
    if (std::exchange(pattern_bit_count_, 0) != 0) {
        output_(std::array{static_cast<std::uint8_t>(std::exchange(pattern_bits_, 0))}, 0);
    }
    sync_due_ = formatted_;
}

}  // namespace tracefab
