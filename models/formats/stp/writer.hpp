#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "tracefab/formats/stp/message.hpp"

namespace tracefab::stp {

/// Makes STPv2: a stream of nibbles, the low one of each byte first, in which values have their high nibble first.
class Writer {
public:
    /// ASYNC, from the start of a byte, and VERSION; then FREQ, unless that is zero. Returns how many bytes wait ahead
    /// of the ASYNC.
    std::size_t sync(std::uint32_t frequency);
    /// With the master and the channel before it, where they have changed.
    void write(const Message& message);
    /// MERR for messages that one master lost, or GERR if there is no one master.
    void report_loss(std::optional<Master> master);
    /// Adds NULL packets until the waiting bytes are a multiple of `word`.
    void pad(std::size_t word);

    /// The whole bytes that are made, for the owner to take.
    std::deque<std::uint8_t>& bytes() { return bytes_; }
    const std::deque<std::uint8_t>& bytes() const { return bytes_; }
    bool has_odd_nibble() const { return odd_nibble_.has_value(); }

private:
    void put(std::uint64_t value, unsigned nibbles);
    void put_opcode(unsigned opcode);
    void select(Master master);
    void select(Channel channel);
    void put_timestamp(std::uint64_t timestamp);

    std::deque<std::uint8_t> bytes_;
    std::optional<std::uint8_t> odd_nibble_;
    bool ends_in_ones_ = false;
    // As a decoder knows them.
    std::optional<Master> master_;
    Channel channel_{};
    std::optional<std::uint64_t> timestamp_;
};

}  // namespace tracefab::stp
