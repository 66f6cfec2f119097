#include "tracefab/riscv/ntrace_messages.hpp"

#include <bit>
#include <cstring>

#include "tracefab/formats/field.hpp"

namespace tracefab::ntrace {
namespace {

constexpr Field mdo{2, 6};
// MSEO, the two bits under it
constexpr std::uint8_t end_of_field = 1;
constexpr std::uint8_t end_of_message = 3;

/// Eight bytes are written at a time, which is faster than a loop whose length the host cannot predict.
constexpr std::uint32_t word_bits = sizeof(std::uint64_t) * mdo.width;
constexpr std::size_t room = 48;  // The longest message has 38 bytes.
static_assert(std::endian::native == std::endian::little);

/// The low 48 bits, as the MDO of eight bytes.
constexpr std::uint64_t spread(std::uint64_t bits) {
    bits = (bits & 0xFF'FFFF) | (bits << 8U & 0x00FF'FFFF'0000'0000);
    bits = (bits & 0x0000'0FFF'0000'0FFF) | (bits << 4U & 0x0FFF'0000'0FFF'0000);
    return ((bits & 0x003F'003F'003F'003F) | (bits << 2U & 0x3F00'3F00'3F00'3F00)) << mdo.low;
}

}  // namespace

MessageWriter::MessageWriter(std::vector<std::uint8_t>& out, Tcode code, const riscv::TraceSettings& settings)
    : out_(out), next_(&*out.insert(out.end(), room, 0)), extends_(settings.extend_address) {
    bits(raw(code), mdo.width).bits(Field{0, settings.src_bits}.get(settings.src_id), settings.src_bits);
}

MessageWriter& MessageWriter::bits(std::uint32_t value, std::uint32_t width) {
    partial_ |= std::uint64_t{value} << partial_bits_;
    partial_bits_ += width;
    return *this;
}

MessageWriter& MessageWriter::field(std::uint64_t value, std::uint32_t width) {
    const std::uint32_t total = partial_bits_ + width;
    const std::uint64_t low = spread(partial_ | value << partial_bits_);
    std::memcpy(next_, &low, sizeof low);
    if (total > word_bits) {
        const std::uint64_t high = spread(value >> (word_bits - partial_bits_));
        std::memcpy(next_ + sizeof low, &high, sizeof high);
    }
    next_ += divide_up(total, mdo.width);
    next_[-1] |= end_of_field;
    partial_ = 0;
    partial_bits_ = 0;
    return *this;
}

MessageWriter& MessageWriter::variable(std::uint64_t value) {
    return field(value, static_cast<std::uint32_t>(std::bit_width(value | 1U)));
}

MessageWriter& MessageWriter::address(Address target, Address reference) {
    const std::uint64_t difference = raw(target) ^ raw(reference);
    if (!extends_) {
        return variable(difference >> 1U);
    }
    // One copy of the top bit is sent and the lowest bit is not, so the width is the magnitude's.
    const std::uint64_t magnitude = static_cast<std::int64_t>(difference) < 0 ? ~difference : difference;
    return field(difference >> 1U, static_cast<std::uint32_t>(std::bit_width(magnitude | 1U)));
}

void MessageWriter::end() {
    next_[-1] |= end_of_message;
    out_.erase(out_.begin() + (next_ - out_.data()), out_.end());
}

}  // namespace tracefab::ntrace
