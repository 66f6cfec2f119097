#pragma once

#include "software/debug/conversation.hpp"
#include "software/debug/target.hpp"

namespace tracefab::debug {

/// The protocol of the daemon through which Arm's CoreSight Access Library reaches another machine's /dev/mem.
class Devmemd final : public Conversation {
public:
    /// `request_time` passes before each request is served.
    Devmemd(Target& target, Time request_time) : target_(target), request_time_(request_time) {}

    bool take(std::uint8_t byte, Bytes& reply) override;

private:
    enum class Operation : std::uint8_t { Nothing, Read, Write, Close, LogMore, ResetLogging, PageSize, WriteProtect };
    enum class Status : std::uint8_t { Done = 0, Misaligned = 2, BadRequest = 3, BusError = 4, WriteProtected = 5 };
    struct Request;
    struct Response;

    Response serve(const Request& request);
    Response access(const Request& request);

    Target& target_;
    Time request_time_;
    Bytes pending_;
    bool is_write_protected_ = false;
};

}  // namespace tracefab::debug
