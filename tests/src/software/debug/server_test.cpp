// A debugger's session, with a client of devmemd on loopback.
#include "software/debug/server.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "src/software/stage.hpp"
#include "support/catch.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace tracefab::test {
namespace {

enum class Operation : std::uint8_t { Read = 1, Write = 2, Close = 3 };

void put_request(Bytes& wire, Operation operation, std::uint64_t address = 0, std::uint64_t data = 0) {
    wire.insert(wire.end(), {0, 0, 24, raw(operation), 4, 0, 0, 0});
    put_le(wire, address);
    put_le(wire, data);
}

TEST_CASE("debug: a client reaches registers and memory while its CPUs run the workload") {
#ifdef __SANITIZE_ADDRESS__
    // These CPUs never finish, and SystemC drops the stack of a waiting thread without unwinding it.
    const __lsan::ScopedDisabler held_by_waiting_threads;
#endif
    constexpr std::uint64_t memory = 0x8'8000'0000;
    Bytes requests;
    put_request(requests, Operation::Read, 0x2001'0FCC);
    put_request(requests, Operation::Write, memory, 0xC0FFEE);
    put_request(requests, Operation::Read, memory);
    put_request(requests, Operation::Read, memory + 2);
    put_request(requests, Operation::Close);

    const int client = socket(AF_INET, SOCK_STREAM, 0);
    // The connection and the requests wait in the host's queues until the server takes them.
    const auto connect_and_ask = [&](const std::string& address) {
        const auto port = static_cast<std::uint16_t>(std::stoi(address.substr(address.find(':') + 1)));
        const sockaddr_in server{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
        REQUIRE(connect(client, reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0);
        REQUIRE(send(client, requests.data(), requests.size(), 0) == std::ssize(requests));
    };
    JunoStage stage;
    debug::Server server({.protocol = debug::ServeRequest::Protocol::Devmemd,
                          .address = "0",
                          .step = microseconds(10),
                          .cpus = "0,2",
                          .ends_with_first_client = true,
                          .on_listening = connect_and_ask});
    const Findings findings = stage.perform(server);

    constexpr std::size_t reply_size = 16;
    Bytes replies(5 * reply_size);
    REQUIRE(recv(client, replies.data(), replies.size(), MSG_WAITALL) == std::ssize(replies));
    close(client);
    const auto data_of = [&](std::size_t reply) {
        return get_le<std::uint64_t>(ByteView(replies).subspan(reply * reply_size + 8));
    };
    CHECK(data_of(0) == 0x32);  // An ETF's DEVTYPE.
    CHECK(data_of(2) == 0xC0FFEE);
    CHECK(replies[2 * reply_size + 3] == 0);
    CHECK(replies[3 * reply_size + 3] != 0);

    CHECK(stage.end > microseconds(5ULL * 10));
    CHECK(stage.end < microseconds(6ULL * 10));
    CHECK(findings.outcome == Outcome::Finished);
    CHECK(findings.subject == "sort on 2 CPUs of");
    for (const unsigned cpu : {0, 1, 2}) {
        CHECK((stage.hardware().platform.cpu(CpuId{cpu}).retired() != 0) == (cpu != 1));
    }
    CHECK(server.file_names(stage).contains("tmc_etf0.bin"));
}

}  // namespace
}  // namespace tracefab::test
