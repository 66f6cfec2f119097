#include "tracefab/formats/stp/writer.hpp"

#include <array>
#include <bit>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab::stp {
namespace {

constexpr unsigned nibble_bits = 4;
constexpr unsigned all_ones = 0xF;

namespace op {
constexpr unsigned null = 0x0;
constexpr unsigned m8 = 0x1;
constexpr unsigned merr = 0x2;
constexpr unsigned c8 = 0x3;
constexpr unsigned flag_ts = 0xE;
constexpr unsigned gerr = 0xF2;
constexpr unsigned c16 = 0xF3;
constexpr unsigned flag = 0xFE;
constexpr unsigned version = 0xF00;
constexpr unsigned trig = 0xF06;
constexpr unsigned trig_ts = 0xF07;
constexpr unsigned freq = 0xF08;
/// Plain, with a timestamp, marked, and with both; each for 4 to 64 bits.
constexpr std::array<std::array<unsigned, 5>, 4> data{{{0xC, 0x4, 0x5, 0x6, 0x7},
                                                       {0xFC, 0xF4, 0xF5, 0xF6, 0xF7},
                                                       {0xFD, 0xF8, 0xF9, 0xFA, 0xFB},
                                                       {0xD, 0x8, 0x9, 0xA, 0xB}}};
}  // namespace op

unsigned nibbles_in(std::uint64_t value) {
    return (static_cast<unsigned>(std::bit_width(value)) + nibble_bits - 1) / nibble_bits;
}

}  // namespace

void Writer::put(std::uint64_t value, unsigned nibbles) {
    while (nibbles-- != 0) {
        const auto nibble = static_cast<std::uint8_t>(value >> (nibbles * nibble_bits) & all_ones);
        ends_in_ones_ = nibble == all_ones;
        if (const auto low = std::exchange(odd_nibble_, std::nullopt)) {
            bytes_.push_back(static_cast<std::uint8_t>(*low | nibble << nibble_bits));
        } else {
            odd_nibble_ = nibble;
        }
    }
}

void Writer::put_opcode(unsigned opcode) {
    put(opcode, opcode == op::null ? 1 : nibbles_in(opcode));
}

std::size_t Writer::sync(std::uint32_t frequency) {
    constexpr unsigned binary_timestamps = 3;
    // OpenCSD cannot start from an ASYNC that data has made longer.
    if (ends_in_ones_) {
        put_opcode(op::null);
    }
    pad(1);
    const std::size_t ahead = bytes_.size();
    for (unsigned count = 0; count < async_ones; ++count) {
        put(all_ones, 1);
    }
    put(0, 1);
    put_opcode(op::version);
    put(binary_timestamps, 1);
    if (frequency != 0) {
        put_opcode(op::freq);
        put(frequency, 2 * sizeof frequency);
    }
    master_.reset();
    timestamp_.reset();
    return ahead;
}

void Writer::select(Master master) {
    if (std::exchange(master_, master) != master) {
        put_opcode(op::m8);
        put(raw(master), 2 * sizeof master);
        channel_ = {};
    }
}

void Writer::select(Channel channel) {
    constexpr unsigned low_byte = 0xFF;
    if (const unsigned changed = raw(std::exchange(channel_, channel)) ^ raw(channel); changed != 0) {
        put_opcode(changed > low_byte ? op::c16 : op::c8);
        put(raw(channel), changed > low_byte ? 4 : 2);
    }
}

void Writer::write(const Message& message) {
    select(message.master);
    select(message.channel);
    const bool is_timed = message.timestamp.has_value();
    if (message.kind == Kind::Data) {
        const unsigned nibbles = message.bits / nibble_bits;
        put_opcode(op::data.at((message.is_marked ? 2 : 0) + (is_timed ? 1 : 0)).at(std::countr_zero(nibbles)));
        put(message.value, nibbles);
    } else if (message.kind == Kind::Flag) {
        put_opcode(is_timed ? op::flag_ts : op::flag);
    } else {
        put_opcode(is_timed ? op::trig_ts : op::trig);
        put(message.value, 2);
    }
    if (is_timed) {
        put_timestamp(*message.timestamp);
    }
}

void Writer::put_timestamp(std::uint64_t timestamp) {
    // Beyond this, the length counts pairs of nibbles.
    constexpr unsigned longest_plain = 12;
    const unsigned changed = nibbles_in(timestamp_ ? *timestamp_ ^ timestamp : UINT64_MAX);
    const unsigned pairs = changed > longest_plain ? (changed - longest_plain + 1) / 2 : 0;
    put(pairs != 0 ? longest_plain + pairs : changed, 1);
    put(timestamp, pairs != 0 ? longest_plain + 2 * pairs : changed);
    timestamp_ = timestamp;
}

void Writer::report_loss(std::optional<Master> master) {
    if (master) {
        select(*master);
    }
    put_opcode(master ? op::merr : op::gerr);
    put(0, 2);
    master_ = master;
    channel_ = {};
}

void Writer::pad(std::size_t word) {
    while (odd_nibble_ || bytes_.size() % word != 0) {
        put_opcode(op::null);
    }
}

}  // namespace tracefab::stp
