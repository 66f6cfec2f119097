#pragma once

#include "files/riscv/message.hpp"

namespace tracefab {

/// Joins the messages that one encoder has in several harvests into a stream that decodes from end to end. Where trace
/// is missing, the messages up to the next sync give way to the one with which an encoder tells of a loss.
class StreamMender {
public:
    explicit StreamMender(const riscv::TraceSettings& settings) : settings_(settings) {}

    void pass(const RiscvMessage& message, Bytes& out);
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
    bool may_resume_at(const RiscvMessage& message, Role role) const;
    void put_loss(Bytes& out);

    riscv::TraceSettings settings_;
    bool interrupted_ = true;
    bool tracing_ = false;
    bool empty_ = true;
};

}  // namespace tracefab
