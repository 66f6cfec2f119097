// TCP for a server with one client at a time.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "config/json.hpp"
#include "host/binary_file.hpp"
#include "host/descriptor.hpp"

namespace tracefab::debug {

/// Asked at least ten times a second during each wait, which ends if it answers true.
using GiveUp = std::function<bool()>;

class Socket {
public:
    explicit Socket(int descriptor) : descriptor_(descriptor) {}

    int descriptor() const { return descriptor_.number(); }
    /// Waits for one of poll's events, or for an error. False if it gave up.
    bool await(short events, const GiveUp& give_up) const;

    /// Empty once the connection has ended, or on giving up.
    Bytes receive(const GiveUp& give_up) const;
    /// False in those cases.
    bool send(ByteView bytes, const GiveUp& give_up) const;

private:
    Descriptor descriptor_;
};

class Listener {
public:
    /// From "PORT", which is on loopback, or "ADDRESS:PORT". Port 0 is any that is free. Throws InputError.
    explicit Listener(const Json& where);

    /// Such as "127.0.0.1:5555".
    std::string address() const;
    bool is_on_loopback() const;
    /// Nothing on giving up.
    std::optional<Socket> accept(const GiveUp& give_up) const;

private:
    Socket socket_;
};

}  // namespace tracefab::debug
