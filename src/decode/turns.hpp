// Decoding on several cores.
#pragma once

#include <cstdint>
#include <functional>

#include "decode/trace_visitor.hpp"

namespace tracefab::decode {

/// The bytes of ETMv4 packets that one decoder takes before the other has its turn.
inline constexpr std::uint64_t turn_length = 256 * kibibyte;

/// Decodes all of some trace to a visitor. For ETMv4 two calls may run at once, and must change nothing that they
/// share.
using Pass = std::function<void(TraceVisitor&)>;

/// Gives the visitor just what `pass` would, on the caller's thread.
///
/// If the visitor wants everything and the trace has more bytes than a turn, the pass runs ahead on a thread of its
/// own. ETMv4 costs far more to decode than to visit, so it gets two such threads, which take turns.
void decode_in_turns(const Pass& pass, std::uint64_t bytes, bool is_etm4, TraceVisitor& visitor);

}  // namespace tracefab::decode
