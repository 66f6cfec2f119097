#pragma once

#include <stdexcept>

#include "host/binary_file.hpp"

namespace tracefab::debug {

/// The client has sent something after which its bytes cannot be understood.
struct ProtocolError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The server's side of one connection. Where the network splits the bytes makes no difference to it.
class Conversation {
public:
    virtual ~Conversation() = default;

    /// Appends any answer to `reply`. Returns false if the client has said goodbye, and may throw ProtocolError.
    virtual bool take(std::uint8_t byte, Bytes& reply) = 0;
};

}  // namespace tracefab::debug
