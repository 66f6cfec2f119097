// What software gives an STM, and what a decoder gets back.
#pragma once

#include <cstdint>
#include <optional>

#include "tracefab/formats/field.hpp"

namespace tracefab::stp {

enum class Master : std::uint8_t {};
enum class Channel : std::uint16_t {};

/// An ASYNC is so many nibbles of ones, and then a zero.
inline constexpr unsigned async_ones = 21;

enum class Kind : std::uint8_t { Data, Flag, Trigger };

/// One store's worth of trace.
struct Message {
    std::uint64_t value = 0;
    std::optional<std::uint64_t> timestamp;
    Channel channel{};
    Master master{};
    Kind kind = Kind::Data;
    std::uint8_t bits = 0;  ///< Of data: 4, 8, 16, 32 or 64.
    bool is_marked = false;

    bool operator==(const Message&) const = default;
};

/// A message, and the end of the byte that completes it, counted in some stream.
struct PlacedMessage {
    Message message;
    std::uint64_t end = 0;

    bool operator==(const PlacedMessage&) const = default;
};

/// What the address of a store says, within the window of stimulus ports.
struct Port {
    static constexpr std::uint32_t size = 256;
    static constexpr std::uint32_t most = 65536;

    Channel channel{};
    Kind kind = Kind::Data;
    bool is_marked = false;  ///< Only data can be.
    bool has_timestamp = false;
    bool is_guaranteed = false;

    constexpr std::uint32_t offset() const {
        return number.of(static_cast<std::uint16_t>(channel)) | invariant.when(!is_guaranteed) |
               untimed.when(!has_timestamp) |
               (kind == Kind::Data ? unmarked.when(!is_marked) : not_data.mask() | trigger.when(kind == Kind::Trigger));
    }
    /// Nothing for the reserved parts of a port.
    static constexpr std::optional<Port> at(std::uint32_t offset) {
        Port port{.channel = static_cast<Channel>(number.get(offset)),
                  .has_timestamp = !untimed.is_set(offset),
                  .is_guaranteed = !invariant.is_set(offset)};
        if (!not_data.is_set(offset)) {
            port.is_marked = !unmarked.is_set(offset);
            return port;
        }
        port.kind = trigger.is_set(offset) ? Kind::Trigger : Kind::Flag;
        return (offset & not_data.mask()) == not_data.mask() ? std::optional(port) : std::nullopt;
    }

    static constexpr Field untimed{3};
    static constexpr Field unmarked{4};
    static constexpr Field trigger{4};
    static constexpr Field not_data{5, 2};
    static constexpr Field invariant{7};
    static constexpr Field number{8, 16};
};

}  // namespace tracefab::stp
