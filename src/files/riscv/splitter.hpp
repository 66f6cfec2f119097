#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "files/riscv/message.hpp"

namespace tracefab {

/// Finds the messages in a stream of RISC-V trace, and drops the idle bytes between them. It is small however much
/// it is fed, and the pieces in which it is fed do not matter.
class RiscvSplitter {
public:
    /// A stream that is not `whole` may begin and end in the middle of a message, without that being damage.
    RiscvSplitter(const riscv::TraceSettings& settings, bool whole);

    /// Calls `take` with each RiscvMessage that the piece completes.
    template <class Take>
    void feed(ByteView piece, Take&& take) {
        append(piece);
        while (find_next(false)) {
            take(message_);
        }
    }
    /// Ends the stream. More may be fed, as another stream whose offsets go on from here.
    template <class Take>
    void finish(Take&& take) {
        while (find_next(true)) {
            take(message_);
        }
        position_ = bytes_.size();
        restart();
    }

    /// How many bytes it has been fed.
    std::uint64_t size() const { return dropped_ + bytes_.size(); }

private:
    enum class State : std::uint8_t {
        Aligned,
        Unknown,  ///< A message may or may not begin here.
        Hunting,
    };

    void append(ByteView piece);
    void restart();
    bool find_next(bool at_end) {
        return settings_.format == riscv::Format::NTrace ? find_ntrace(at_end) : find_etrace(at_end);
    }
    bool find_ntrace(bool at_end);
    /// Goes to the next byte at which a packet is known to begin, if there is one yet.
    bool reach_etrace(bool at_end);
    bool find_etrace(bool at_end);
    bool looks_like_sync() const;
    std::optional<bool> opens_etrace(ByteView bytes) const;
    std::size_t etrace_size(std::uint8_t header) const;
    void found(std::size_t size, const char* damage);
    bool found_cut_end(bool at_end);

    riscv::TraceSettings settings_;
    bool whole_;
    State state_ = State::Aligned;
    Bytes bytes_;
    std::size_t position_ = 0;   ///< In `bytes_`.
    std::uint64_t dropped_ = 0;  ///< Bytes before those.
    std::uint64_t nulls_ = 0;    ///< E-Trace: in a row before `position_`, and outside any packet.
    RiscvMessage message_;
};

}  // namespace tracefab
