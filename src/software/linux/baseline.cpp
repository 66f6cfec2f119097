#include "software/linux/baseline.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "software/hardware.hpp"
#include "software/linux/kernel/kernel.hpp"
#include "software/user_signals.hpp"

namespace tracefab::os {
namespace {

struct Order {
    enum class Kind : std::uint64_t { Follow, Cut, Finish };

    Kind kind = Kind::Finish;
    Time time;
};

template <class Message>
void send_message(int socket, const Message& message, int flags = 0) {
    while (send(socket, &message, sizeof(message), flags | MSG_NOSIGNAL) < 0 && errno == EINTR) {
    }
}

/// Nothing if the other process has gone.
template <class Message>
std::optional<Message> receive_message(int socket) {
    Message message;
    ssize_t size = 0;
    while ((size = recv(socket, &message, sizeof(message), 0)) < 0 && errno == EINTR) {
    }
    return size == sizeof(message) ? std::optional(message) : std::nullopt;
}

/// Waits until the socket is ready for `events`. After a signal from the user, that is for two seconds at most.
bool await_socket(int socket, short events) {
    constexpr int step_ms = 100;
    pollfd watched{.fd = socket, .events = events, .revents = 0};
    for (int steps_left = 20; steps_left != 0; steps_left -= UserSignals::has_tolerated_one() ? 1 : 0) {
        if (poll(&watched, 1, step_ms) > 0) {
            return true;
        }
    }
    return false;
}

void send_pace(int socket, const WorkloadPace& pace) {
    send_message(socket, std::pair<Headway, std::size_t>{pace, pace.tasks.size()});
    for (const Headway& task : pace.tasks) {
        send_message(socket, task);
    }
}

/// The tasks have no IDs or names.
std::optional<WorkloadPace> receive_pace(int socket) {
    const auto whole = receive_message<std::pair<Headway, std::size_t>>(socket);
    if (!whole) {
        return std::nullopt;
    }
    WorkloadPace pace{whole->first};
    while (pace.tasks.size() < whole->second) {
        const std::optional<Headway> task = receive_message<Headway>(socket);
        if (!task) {
            return std::nullopt;
        }
        pace.tasks.push_back({*task});
    }
    return pace;
}

WorkloadPace simulate_untraced(const Plan& plan, const RecordingReader& recording, int socket) {
    Hardware hardware(plan.platform, plan.driver, plan.os, {.pace = Pace::RunAhead}, "/dev/null");
    CoresightBus devices(hardware.machine);
    Kernel kernel("tracefab:kernel", hardware.machine, hardware.platform, devices,
                  std::make_shared<RecordingReader>(RecordingReader::OutlineOf{recording}),
                  {plan.length.jobs, plan.length.duration, [] { return std::vector<Session*>{}; }},
                  Hardware::longest_run);
    Order order;
    do {
        order = receive_message<Order>(socket).value();
        if (!kernel.result().has_finished && order.kind != Order::Kind::Finish) {
            hardware.run_until(order.time);
        }
    } while (order.kind == Order::Kind::Follow);
    if (!kernel.result().has_finished) {
        if (order.kind == Order::Kind::Cut) {
            kernel.cut_short();
        }
        hardware.run();
    }
    return kernel.pace();
}

int be_the_baseline(const Plan& plan, const RecordingReader& recording, int inherited) {
    // Above all, it must not hold the lock on the user's folder.
    const int socket = dup2(inherited, STDERR_FILENO + 1);
    closefrom(socket + 1);
    try {
        send_pace(socket, simulate_untraced(plan, recording, socket));
        return EXIT_SUCCESS;
    } catch (const std::exception&) {
        return EXIT_FAILURE;
    }
}

}  // namespace

Baseline::Baseline(const Plan& plan, const RecordingReader& recording)
    : process_([&] { return be_the_baseline(plan, recording, sockets_.theirs.number()); }, "/dev/null", HeldSignals()) {
    sockets_.theirs.close();
}

void Baseline::follow_to(Time time) {
    // Waking it usually costs more than the simulation that it then does.
    constexpr std::chrono::milliseconds shortest_pause{50};
    if (const auto now = std::chrono::steady_clock::now(); now - latest_order_ >= shortest_pause) {
        latest_order_ = now;
        send_message(sockets_.ours.number(), Order{Order::Kind::Follow, time}, MSG_DONTWAIT);
    }
}

std::optional<WorkloadPace> Baseline::finish(std::optional<Time> cut_time) const {
    if (!await_socket(sockets_.ours.number(), POLLOUT)) {
        return std::nullopt;
    }
    send_message(sockets_.ours.number(), cut_time ? Order{Order::Kind::Cut, *cut_time} : Order{});
    return await_socket(sockets_.ours.number(), POLLIN) ? receive_pace(sockets_.ours.number()) : std::nullopt;
}

}  // namespace tracefab::os
