// A number inside an instruction.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>

#include "tracefab/formats/field.hpp"

namespace tracefab {

/// Its bits may be scattered. Those below `lowest_bit` are zero, and are not stored.
class Immediate {
public:
    enum class Sign : std::uint8_t { Unsigned, Signed };

    /// `pieces` go from the lowest stored bit up.
    constexpr Immediate(Sign sign, unsigned lowest_bit, std::initializer_list<Field> pieces)
        : sign_(sign), lowest_bit_(lowest_bit), count_(pieces.size()) {
        std::copy(pieces.begin(), pieces.end(), pieces_.begin());
    }

    constexpr std::int64_t get(std::uint32_t opcode) const {
        std::int64_t value = 0;
        unsigned width = lowest_bit_;
        for (const Field piece : std::span(pieces_).first(count_)) {
            value |= std::int64_t{piece.get(opcode)} << width;
            width += piece.width;
        }
        const std::int64_t sign = sign_ == Sign::Signed ? std::int64_t{1} << (width - 1) : 0;
        return (value ^ sign) - sign;
    }

    /// Nothing if the value does not fit.
    constexpr std::optional<std::uint32_t> of(std::int64_t value) const {
        std::uint32_t bits = 0;
        std::uint64_t rest = static_cast<std::uint64_t>(value) >> lowest_bit_;
        for (const Field piece : std::span(pieces_).first(count_)) {
            bits |= piece.of(rest);
            rest >>= piece.width;
        }
        return get(bits) == value ? std::optional(bits) : std::nullopt;
    }

private:
    Sign sign_;
    unsigned lowest_bit_;
    std::size_t count_;
    std::array<Field, 8> pieces_{};
};

constexpr Immediate signed_immediate(unsigned lowest_bit, std::initializer_list<Field> pieces) {
    return {Immediate::Sign::Signed, lowest_bit, pieces};
}
constexpr Immediate unsigned_immediate(unsigned lowest_bit, std::initializer_list<Field> pieces) {
    return {Immediate::Sign::Unsigned, lowest_bit, pieces};
}

}  // namespace tracefab
