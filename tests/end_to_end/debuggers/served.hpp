// A running `tracefab serve`, and plain connections to it.
#pragma once

#include <cstdint>
#include <string>

#include "end_to_end/terminal.hpp"
#include "end_to_end/tool.hpp"

namespace tracefab::test {

/// It listens on a free port of loopback once this is made.
class Served {
public:
    /// `arguments` end with --jtag or --devmemd.
    Served(const Workspace& work, const std::string& arguments);

    std::uint16_t port() const { return port_; }
    /// These return all that it printed. It must exit with `status`.
    std::string await_end(int status = 0);
    std::string interrupt();

private:
    Terminal terminal_;
    std::uint16_t port_ = 0;
};

class Connection {
public:
    explicit Connection(const Served& server);
    ~Connection();
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    void send(const std::string& bytes) const;
    /// Fewer if the server hangs up. Throws if it stays silent.
    std::string receive(std::size_t count) const;

private:
    int socket_;
};

/// Whether these are consecutive instructions of the shipped sort, as it runs over and over.
bool is_stretch_of_sort(const Addresses& addresses);

}  // namespace tracefab::test
