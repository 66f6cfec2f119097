#include "end_to_end/debuggers/served.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <regex>

#include "support/catch.hpp"

namespace tracefab::test {

Served::Served(const Workspace& work, const std::string& arguments)
    // With a trap, the shell outlives Ctrl-C to tell the status. Its death hangs up on the server.
    : terminal_("trap : INT; cd " + quoted_word(work / "") + " && " + tracefab_program() + " serve " + arguments +
                " 0; echo status $?") {
    terminal_.await("\n");
    const std::string screen = terminal_.screen();
    std::smatch match;
    INFO(screen);
    REQUIRE(std::regex_search(screen, match, std::regex(R"(^Serving \w+ on 127\.0\.0\.1:(\d+)\n)")));
    port_ = static_cast<std::uint16_t>(std::stoul(match[1]));
}

std::string Served::await_end(int status) {
    terminal_.await_end();
    CHECK_THAT(terminal_.screen(), Catch::EndsWith("status " + std::to_string(status) + "\n"));
    return terminal_.screen();
}

std::string Served::interrupt() {
    terminal_.type("\x03");
    return await_end();
}

Connection::Connection(const Served& server) : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const timeval patience{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
}

Connection::~Connection() {
    close(socket_);
}

void Connection::send(const std::string& bytes) const {
    if (::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
        throw std::runtime_error("the server takes no more");
    }
}

std::string Connection::receive(std::size_t count) const {
    std::string bytes(count, 0);
    const ssize_t received = recv(socket_, bytes.data(), count, MSG_WAITALL);
    if (received < 0 && errno != ECONNRESET) {
        throw std::runtime_error("the server does not answer");
    }
    return bytes.substr(0, std::max<ssize_t>(received, 0));
}

bool is_stretch_of_sort(const Addresses& addresses) {
    const Addresses& round = shipped_sort_addresses();
    Addresses rounds;
    while (rounds.size() < addresses.size() + round.size()) {
        rounds.insert(rounds.end(), round.begin(), round.end());
    }
    return is_part_of(addresses, rounds);
}

}  // namespace tracefab::test
