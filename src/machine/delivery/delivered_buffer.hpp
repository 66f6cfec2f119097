// What a file of the user's was given, in terms of instructions.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/base/ledger/byte_names.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// The bytes of a buffer that go to one decoder: those with one trace ID, or all of a buffer without frames.
using Lane = std::optional<TraceId>;

/// Why a decoder may not follow trace that is whole. Where several hold, the last is named.
enum class CodeDoubt : std::uint8_t {
    None,
    NoImage,       ///< Some code that ran is in no file.
    Ambiguous,     ///< Different code has lain at one address, and the file cannot tell which ran.
    NoTask,        ///< The trace does not say whose it is, and so which code it ran.
    Reconfigured,  ///< A tracer was set up in several ways, and the file has only the last.
    Erratum,       ///< A tracer's erratum makes some packets mislead.
    Damaged,       ///< A sink was set to damage its frames.
};

/// Consecutive bytes of one encoder from a sync point on: to the next, or as far as they go.
struct DeliveredPeriod {
    EncoderId encoder = no_encoder;
    Lane lane;
    bool is_reached = true;             ///< A decoder is sure to pick up at its sync.
    bool follows_on = false;            ///< It begins where the encoder's period before it ends.
    bool is_settled = false;            ///< A decoder that has the code gets `least` instructions from it, and no more.
    CodeDoubt doubt = CodeDoubt::None;  ///< Beyond that of its session.
    std::uint64_t offset = 0;           ///< Of its bytes in the encoder's output.
    std::uint64_t end_offset = 0;
    std::uint64_t place = 0;  ///< And in the lane.
    std::uint64_t end_place = 0;
    std::uint64_t position = 0;  ///< Of its first instruction, as SyncPoint has them.
    std::uint64_t retired = 0;
    std::uint64_t least = 0;  ///< How many instructions its bytes describe.
    std::uint64_t most = 0;

    bool needs_no_decoder() const { return is_settled && doubt == CodeDoubt::None; }
};

/// Consecutive bytes of one STM.
struct MessageRun {
    EncoderId encoder = no_encoder;
    Lane lane;
    std::uint64_t begin = 0;  ///< In the STM's output.
    std::uint64_t end = 0;
    std::optional<std::uint64_t> sync;  ///< The first among them.
    std::uint64_t place = 0;            ///< In the lane.
    bool is_reached = true;             ///< A decoder starts afresh at it.
};

struct BufferDamage {
    bool has_cut_start = false;  ///< Some encoder's bytes begin where no decoder can.
    bool has_cut_end = false;    ///< Some encoder's bytes break off, perhaps inside a packet.
    /// Some lane goes on with bytes that do not belong there, and nothing tells the decoder.
    bool has_hole = false;
    /// Only decoding it from its first byte shows what it gives.
    bool is_unpredictable = false;
};

/// Trace that a decoder takes from its start, such as one harvest.
struct DeliveredBuffer : BufferDamage {
    std::vector<DeliveredPeriod> periods;    ///< Those of one encoder in one lane are in the order of their places.
    std::vector<MessageRun> message_runs{};  ///< An STM has these instead. A DeliveryList does not keep them.

    /// Makes settled neighbours one, so that a long run keeps little. The period before a doubt about code stays
    /// apart, for a decoder to start at.
    void merge_settled();
    bool is_settled() const { return !is_unpredictable && std::ranges::all_of(periods, &DeliveredPeriod::is_settled); }
};

}  // namespace tracefab
