#pragma once

#include <cstdint>
#include <stdexcept>

#include "host/binary_file.hpp"
#include "tracefab/formats/riscv/trace_settings.hpp"

namespace tracefab {

/// A whole N-Trace message, or an E-Trace packet in its encapsulation.
struct RiscvMessage {
    ByteView bytes;
    std::uint64_t offset = 0;  ///< In its stream.
    std::uint32_t src = 0;
    bool follows_alignment = false;  ///< E-Trace: the alignment sequence came just before it.
    bool doubtful = false;           ///< N-Trace: it looks like a sync, but may be the tail of another message.
    const char* damage = nullptr;    ///< If set, the bytes here are no message, and this says why.
};

/// A message that is malformed, or that the program or the messages before it contradict.
class BadTrace : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace tracefab
