#pragma once

#include "decode/trace_visitor.hpp"
#include "files/snapshot/snapshot.hpp"

namespace tracefab::decode {

/// Decodes the trace of a snapshot's STMs, and passes over all else.
void decode_messages(const Snapshot& snapshot, TraceVisitor& visitor);

}  // namespace tracefab::decode
