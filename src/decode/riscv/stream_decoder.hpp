#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "decode/riscv/hart_decoder.hpp"
#include "files/riscv/splitter.hpp"
#include "files/trace_source.hpp"

namespace tracefab::decode {

/// Decodes the bytes of one ATB ID, RAM sink or file, handing each message to the decoder of its SRC.
class StreamDecoder {
public:
    /// Nothing for an SRC whose messages are to be passed over.
    using SourceOf = std::function<std::optional<TraceSource>(const RiscvMessage&)>;

    /// `framing` says how to find the messages and their SRC.
    StreamDecoder(const riscv::TraceSettings& framing, SourceOf source_of, Surroundings& surroundings);

    void feed(ByteView piece);
    /// What is fed next does not follow on from the last, and shows this discontinuity.
    void interrupt(Discontinuity cause);
    void finish();

private:
    void take(const RiscvMessage& message);
    void take_damage(const RiscvMessage& damage);
    HartDecoder* hart_of(const RiscvMessage& message);

    SourceOf source_of_;
    Surroundings& surroundings_;
    RiscvSplitter splitter_;
    std::map<std::uint32_t, std::unique_ptr<HartDecoder>> harts_;  ///< By SRC. Null for those passed over.
    Discontinuity cause_ = Discontinuity::NewBuffer;               ///< For a hart that has had no message yet.
    HartDecoder* latest_ = nullptr;
    std::uint32_t latest_src_ = 0;
};

}  // namespace tracefab::decode
