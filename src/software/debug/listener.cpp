#include "software/debug/listener.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "config/quantities.hpp"
#include "text/names.hpp"

namespace tracefab::debug {
namespace {

constexpr int milliseconds_between_looks = 100;
constexpr std::size_t largest_receipt = 16384;
constexpr int waiting_clients = 8;

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

AddressList resolve(const Json& where) {
    const std::string& text = where.string();
    const std::size_t colon = text.rfind(':');
    const std::string port = text.substr(colon == std::string::npos ? 0 : colon + 1);
    const std::optional<std::uint16_t> number = whole_number<std::uint16_t>(port);
    if (!number) {
        throw where.error(in_quotes(port) + " is no port; give 1 to 65535, or 0 for any that is free");
    }
    std::string host = colon == std::string::npos ? "localhost" : text.substr(0, colon);
    if (host.starts_with('[') && host.ends_with(']')) {
        host = host.substr(1, host.size() - 2);
    }
    const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host == "localhost" ? "127.0.0.1" : host.c_str(), std::to_string(*number).c_str(), &hints,
                    &found) != 0) {
        throw where.error(in_quotes(host) + " is no numeric address; write one like 127.0.0.1 or [::1]");
    }
    return {found, freeaddrinfo};
}

void switch_on(const Socket& socket, int level, int option) {
    const int on = 1;
    setsockopt(socket.descriptor(), level, option, &on, sizeof on);
}

Socket listen_at(const Json& where) {
    const AddressList address = resolve(where);
    Socket made(socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (made.descriptor() >= 0) {
        switch_on(made, SOL_SOCKET, SO_REUSEADDR);
        if (bind(made.descriptor(), address->ai_addr, address->ai_addrlen) == 0 &&
            listen(made.descriptor(), waiting_clients) == 0) {
            return made;
        }
    }
    throw where.error(fmt::format("cannot listen at {}: {}; choose another, or port 0 for any that is free",
                                  where.string(), std::strerror(errno)));
}

bool is_worth_retrying() {
    return errno == EAGAIN || errno == EINTR;
}

}  // namespace

bool Socket::await(short events, const GiveUp& give_up) const {
    for (pollfd watched{.fd = descriptor(), .events = events}; !give_up();) {
        if (poll(&watched, 1, milliseconds_between_looks) > 0) {
            return true;
        }
    }
    return false;
}

Bytes Socket::receive(const GiveUp& give_up) const {
    std::array<std::uint8_t, largest_receipt> buffer;
    while (await(POLLIN, give_up)) {
        const ssize_t count = recv(descriptor(), buffer.data(), buffer.size(), 0);
        if (count > 0) {
            return {buffer.begin(), buffer.begin() + count};
        }
        if (count == 0 || !is_worth_retrying()) {
            break;
        }
    }
    return {};
}

bool Socket::send(ByteView bytes, const GiveUp& give_up) const {
    while (!bytes.empty()) {
        if (const ssize_t count = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL); count >= 0) {
            bytes = bytes.subspan(count);
        } else if (!is_worth_retrying() || !await(POLLOUT, give_up)) {
            return false;
        }
    }
    return true;
}

Listener::Listener(const Json& where) : socket_(listen_at(where)) {}

std::string Listener::address() const {
    sockaddr_storage own{};
    socklen_t size = sizeof own;
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getsockname(socket_.descriptor(), reinterpret_cast<sockaddr*>(&own), &size);
    getnameinfo(reinterpret_cast<sockaddr*>(&own), size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    return own.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                     : fmt::format("{}:{}", host.data(), port.data());
}

bool Listener::is_on_loopback() const {
    return address().starts_with("127.") || address().starts_with("[::1]");
}

std::optional<Socket> Listener::accept(const GiveUp& give_up) const {
    while (socket_.await(POLLIN, give_up)) {
        Socket client(accept4(socket_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
        if (client.descriptor() >= 0) {
            switch_on(client, IPPROTO_TCP, TCP_NODELAY);
            return client;
        }
        // Other errors are of one client, which has already left.
        if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) {
            throw InputError(address(), std::string("cannot take a client: ") + std::strerror(errno));
        }
    }
    return std::nullopt;
}

}  // namespace tracefab::debug
