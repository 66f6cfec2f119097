#include "src/workload/stacks/gdb_stub.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "qemu/capture/targets.hpp"
#include "support/qemu_log.hpp"
#include "workload/capture/program.hpp"

namespace tracefab::test {
namespace {

constexpr std::size_t digits_per_word = 16;
constexpr std::uint64_t stub_line_bytes = 512;
constexpr std::string_view gdb_trap_signal = "05";

/// The stub sends the lowest byte first.
std::uint64_t word_in(const std::string& digits, std::size_t index) {
    return __builtin_bswap64(std::stoull(digits.substr(index * digits_per_word, digits_per_word), nullptr, 16));
}

pid_t spawn_quietly(std::vector<std::string> words, const std::filesystem::path& output) {
    std::vector<char*> list(words.size() + 1);
    std::transform(words.begin(), words.end(), list.begin(), [](std::string& word) { return word.data(); });
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT, 0600);
    pid_t child = 0;
    const int failure = posix_spawn(&child, list.front(), &actions, nullptr, list.data(), &list.back());
    posix_spawn_file_actions_destroy(&actions);
    if (failure != 0) {
        throw std::runtime_error("cannot start " + words.front());
    }
    return child;
}

std::vector<std::string> stub_command(const std::vector<std::string>& command, const std::string& socket) {
    const CapturedProgram guest = find_guest_program(command.front(), {});
    std::vector<std::string> words{qemu_user(*guest.isa),
                                   "-cpu",
                                   std::string(qemu::cpu_for(guest.isa->levels.front())),
                                   "-seed",
                                   "1",
                                   "-g",
                                   socket};
    if (guest.sysroot) {
        words.insert(words.end(), {"-L", *guest.sysroot});
    }
    words.insert(words.end(), command.begin(), command.end());
    return words;
}

}  // namespace

GdbStub::GdbStub(const std::vector<std::string>& command)
    : qemu_(spawn_quietly(stub_command(command, folder_ / "gdb"), folder_ / "out")) {
    connect_to(folder_ / "gdb");
}

GdbStub::~GdbStub() {
    kill(qemu_, SIGKILL);
    waitpid(qemu_, nullptr, 0);
    close(socket_);
}

/// If QEMU never listens, the first request fails.
void GdbStub::connect_to(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof(address.sun_path) - 1);
    socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int tries = 0; tries < 6000 && connect(socket_, reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0;
         ++tries) {
        usleep(5000);
    }
}

std::string GdbStub::ask(const std::string& request) {
    const auto checksum = static_cast<std::uint8_t>(std::accumulate(request.begin(), request.end(), 0));
    const std::string packet = fmt::format("{}${}#{:02x}", std::exchange(acknowledgement_, "+"), request, checksum);
    send(socket_, packet.data(), packet.size(), MSG_NOSIGNAL);
    constexpr std::size_t trailer = sizeof("#00") - 1;
    std::string reply;
    while (reply.size() < trailer || reply[reply.size() - trailer] != '#') {
        std::array<char, 4096> buffer{};
        const ssize_t size = recv(socket_, buffer.data(), buffer.size(), 0);
        if (size <= 0) {
            throw std::runtime_error("QEMU's gdb stub did not answer " + request);
        }
        reply.append(buffer.data(), size);
    }
    reply.resize(reply.size() - trailer);
    return reply.substr(reply.find('$') + 1);
}

void GdbStub::resume(const std::string& request) {
    std::string stop = ask(request);
    while (stop.starts_with('T') && stop.substr(1, 2) != gdb_trap_signal) {
        stop = ask("vCont;S" + stop.substr(1, 2));
    }
    registers_ = ask("g");
    lines_.clear();
}

void GdbStub::run_to(Address address) {
    ask(fmt::format("Z0,{:x},4", raw(address)));
    resume("c");
    ask(fmt::format("z0,{:x},4", raw(address)));
}

void GdbStub::step() {
    resume("s");
}

std::uint64_t GdbStub::register_value(std::size_t number) const {
    return word_in(registers_, number);
}

std::uint64_t GdbStub::word_at(std::uint64_t address) {
    const std::uint64_t offset = address % stub_line_bytes;
    std::string& line = lines_[address - offset];
    if (line.empty()) {
        line = ask(fmt::format("m{:x},{:x}", address - offset, stub_line_bytes));
    }
    return word_in(line, offset / sizeof(std::uint64_t));
}

}  // namespace tracefab::test
