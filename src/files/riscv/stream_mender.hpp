#pragma once

#include "files/riscv/message.hpp"

namespace tracefab {

/// Joins the messages that one encoder has in several harvests into a stream that decodes from end to end. Where trace
/// is missing, the messages up to the next sync give way to the one with which an encoder tells of a loss.
class StreamMender {
public:
    explicit StreamMender(const riscv::TraceSettings& settings) : settings_(settings) {}

    /// Messages that lie next to each other are copied as one, so their bytes must last until flush().
    void pass(const RiscvMessage& message, Bytes& out);
    void flush(Bytes& out);
    /// The next message need not follow on.
    void interrupt() { interrupted_ = true; }
    void finish(Bytes& out);

private:
    enum class Role : std::uint8_t {
        Other,
        Sync,
        Pause,  ///< Only a sync can follow it.
    };

    Role role_of(const RiscvMessage& message) const;
    Role role_of_format_3(const RiscvMessage& message) const;
    /// Returns whether the stream goes on with this message.
    bool resume(const RiscvMessage& message, Role role, Bytes& out);
    bool may_resume_at(const RiscvMessage& message, Role role) const;
    void put_loss(Bytes& out);

    riscv::TraceSettings settings_;
    ByteView uncopied_;
    bool interrupted_ = true;
    bool tracing_ = false;
    bool empty_ = true;
};

}  // namespace tracefab
