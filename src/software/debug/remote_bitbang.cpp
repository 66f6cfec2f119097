#include "software/debug/remote_bitbang.hpp"

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "tracefab/formats/field.hpp"

namespace tracefab::debug {
namespace {

// Of the digits from '0'.
constexpr Field tdi_pin{0};
constexpr Field tms_pin{1};
constexpr Field tck_pin{2};
// Of the letters from 'r'. The system reset in bit 0 is wired to nothing.
constexpr Field trst_pin{1};

constexpr std::string_view led_and_line_ends = "Bb\r\n";
constexpr std::string_view swd_letters = "Oocdefg";

}  // namespace

bool RemoteBitbang::take(std::uint8_t byte, Bytes& reply) {
    const auto letter = static_cast<char>(byte);
    if (letter >= '0' && letter <= '7') {
        set_pins(letter - '0');
    } else if (letter == 'R') {
        reply.push_back(tap_.tdo() ? '1' : '0');
    } else if (letter >= 'r' && letter <= 'u') {
        set_resets(letter - 'r');
    } else if (letter == 'Z' || letter == 'z') {
        target_.pass(letter == 'Z' ? milliseconds(1) : microseconds(1));
    } else if (swd_letters.find(letter) != std::string_view::npos) {
        throw ProtocolError(fmt::format("'{}' is a request of SWD, and the port has only JTAG", letter));
    } else if (letter != 'Q' && led_and_line_ends.find(letter) == std::string_view::npos) {
        throw ProtocolError(fmt::format("the byte {:#04x} is no request of remote_bitbang", byte));
    }
    return letter != 'Q';
}

void RemoteBitbang::set_pins(std::uint32_t pins) {
    if (std::exchange(tck_, tck_pin.is_set(pins)) == tck_pin.is_set(pins)) {
        return;
    }
    if (!tck_) {
        tap_.fall();
        return;
    }
    target_.pass(tck_period_);
    if (!is_held_in_reset_) {
        tap_.rise(tms_pin.is_set(pins), tdi_pin.is_set(pins));
    }
}

void RemoteBitbang::set_resets(std::uint32_t resets) {
    is_held_in_reset_ = trst_pin.is_set(resets);
    if (is_held_in_reset_) {
        tap_.reset();
    }
}

}  // namespace tracefab::debug
