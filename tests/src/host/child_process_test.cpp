#include "host/child_process.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <csignal>

#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

/// Whether, within that time, no process is left that holds the other end.
bool is_deserted(SocketPair& sockets, int milliseconds) {
    sockets.theirs.close();
    pollfd watched{.fd = sockets.ours.number(), .events = POLLRDHUP};
    return poll(&watched, 1, milliseconds) == 1;
}

/// Runs in a child, until the test closes its end.
int linger(SocketPair& sockets) {
    sockets.ours.close();
    char byte = 0;
    send(sockets.theirs.number(), &byte, 1, 0);
    return static_cast<int>(recv(sockets.theirs.number(), &byte, 1, 0));
}

void await_lingerer(const SocketPair& sockets) {
    char byte = 0;
    REQUIRE(recv(sockets.ours.number(), &byte, 1, 0) == 1);
}

TEST_CASE("a child tells how it ended, as often as it is asked") {
    const ChildProcess exits([] { return 7; }, {});
    CHECK((!exits.wait().by_signal && exits.wait().number == 7));
    exits.kill();
    CHECK(exits.ending().value().number == 7);

    SocketPair sockets;
    const ChildProcess stays([&] { return linger(sockets); }, {});
    CHECK(!stays.ending());
    stays.kill();
    CHECK((stays.ending().value().by_signal && stays.wait().number == SIGKILL));
}

TEST_CASE("a child with an output of its own has no input, and prints both streams there") {
    const ScratchDir folder;
    const auto work = [] { return execute({"sh", "-c", "readlink /proc/self/fd/0; echo two >&2"}); };
    CHECK(ChildProcess(work, folder / "output", HeldSignals()).wait().is_success());
    CHECK(read_file(folder / "output") == "/dev/null\ntwo\n");
}

TEST_CASE("a child's children end with it, unless they are meant to outlive it") {
    const auto [leads_group, outlives, is_ended] =
        GENERATE(table<bool, bool, bool>({{false, false, true}, {false, true, false}, {true, true, true}}));
    CAPTURE(leads_group, outlives);
    SocketPair sockets;
    const auto work = [&sockets, setup = ChildSetup{.outlives_parent = outlives}] {
        start_process([&] { return linger(sockets); }, setup);
        return pause();
    };
    {
        const ChildProcess child(work, {.output = leads_group ? std::optional(STDERR_FILENO) : std::nullopt});
        await_lingerer(sockets);
    }
    CHECK(is_deserted(sockets, is_ended ? 10'000 : 100) == is_ended);
}

TEST_CASE("a brief run gives the ending and the output, and stops a program that prints without end") {
    const BriefRun run = run_briefly({"sh", "-c", "ulimit -c; echo b >/dev/stderr; exit 3"});
    CHECK(run.output == "0\nb\n");
    CHECK(run.ending.number == 3);
    CHECK(run_briefly({"yes"}).ending.number == SIGKILL);
    CHECK(run_briefly({"/no/such"}).output == "/no/such cannot be run: No such file or directory\n");
}

}  // namespace
}  // namespace tracefab::test
