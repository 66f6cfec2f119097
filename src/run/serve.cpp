#include "run/serve.hpp"

#include <memory>

#include "platform/description/riscv_paths.hpp"
#include "run/accounts.hpp"
#include "run/recorded_workload.hpp"
#include "run/run.hpp"
#include "run/testbed.hpp"
#include "run/user_signals.hpp"
#include "software/debug/board.hpp"
#include "software/debug/devmemd.hpp"
#include "software/debug/endless_task.hpp"
#include "software/debug/listener.hpp"
#include "software/debug/read_out.hpp"
#include "software/debug/remote_bitbang.hpp"

namespace tracefab {
namespace {

/// The board and its clients, who come one at a time. Make it during elaboration.
class Server {
public:
    Server(const ServeRequest& request, const debug::Listener& listener, Testbed& testbed, script::Turns& turns,
           const UserSignals& signals)
        : board(testbed.platform, testbed.machine),
          request_(request),
          listener_(listener),
          turns_(turns),
          signals_(signals),
          debug_port_(board, testbed.platform.description()) {
        board.thread().post([this](Processor& /*here*/) { serve_clients(); });
        // A client's request may take long, or for ever.
        testbed.scheduler.on_activation = [this] { must_end(); };
        // A client will want to look at a hang, unless that is what has swallowed its access.
        testbed.machine.hangs.on_lasting_hang = [this, patience = testbed.machine.params.hang_patience] {
            if (board.access_time() > std::max(patience, shortest_lost_access)) {
                turns_.end(script::Ending::Hang);
            }
        };
    }

    debug::Board board;

private:
    /// More than the slowest APB takes to answer.
    static constexpr Time shortest_lost_access = milliseconds(10);

    bool must_end() {
        if (signals_.received() != 0) {
            turns_.end(script::Ending::Finished);
        }
        return turns_.has_ended();
    }

    void serve_clients() {
        while (const std::optional<debug::Socket> client = listener_.accept(give_up_)) {
            converse(*client);
            if (!must_end()) {
                board.catch_up();
            }
            if (request_.ends_with_first_client) {
                turns_.end(script::Ending::Finished);
            }
        }
    }

    std::unique_ptr<debug::Conversation> begin_conversation() {
        if (request_.protocol == ServeRequest::Protocol::Devmemd) {
            return std::make_unique<debug::Devmemd>(board, request_.step);
        }
        return std::make_unique<debug::RemoteBitbang>(board, debug_port_, request_.step);
    }

    void converse(const debug::Socket& client) {
        const std::unique_ptr<debug::Conversation> conversation = begin_conversation();
        for (bool goes_on = true; goes_on;) {
            const Bytes received = client.receive(give_up_);
            Bytes reply;
            try {
                goes_on = !received.empty() && std::ranges::all_of(received, [&](std::uint8_t byte) {
                    return !must_end() && conversation->take(byte, reply);
                });
            } catch (const debug::ProtocolError& error) {
                request_.warn(std::string("dropped a client: ") + error.what());
                goes_on = false;
            }
            goes_on = client.send(reply, give_up_) && goes_on;
        }
    }

    const ServeRequest& request_;
    const debug::Listener& listener_;
    script::Turns& turns_;
    const UserSignals& signals_;
    debug::DebugPort debug_port_;
    debug::GiveUp give_up_ = [this] { return must_end(); };
};

void reserve_server_names(const OutputFolder& out, const PlatformDescription& platform) {
    for (const std::filesystem::path& name : SnapshotWriter::file_names({})) {
        out.reserve("snapshot" / name);
    }
    for (const std::string& name : debug::ReadOut::file_names(platform)) {
        out.reserve(name);
    }
}

RunReport serve_workload(const RunConfig& config, const ServeRequest& request, const RunPlan& plan,
                         const OutputFolder& out, const Installation& installation, UserSignals& signals) {
    const std::vector<CpuId> cpus =
        os::parse_cpu_list(request.cpus.value_or(Json("0")), plan.platform.with_role(Role::Cpu).size());
    reserve_server_names(out, plan.platform);
    const debug::Listener listener(request.address);
    const RecordedWorkload workload(config, config.limit, plan.platform, cpus, installation, out.staging());

    Testbed testbed(config, plan, out.staging());
    const BookKeeper keeper(testbed, workload.reader());
    script::Turns turns("tracefab:turns", testbed.machine, config.limit.value_or(Testbed::longest_run), 0);
    script::TraceFiles files(script::TraceFiles::Snapshot::OfDumps, testbed.platform, testbed.machine.memory,
                             out.staging());
    debug::ReadOut read_out(testbed.platform, testbed.ledger, files);
    Server server(request, listener, testbed, turns, signals);
    server.board.on_memory_read = [&read_out](const debug::Transfer& transfer) { read_out.note_memory_read(transfer); };
    for (const CpuId cpu : cpus) {
        debug::run_endlessly(testbed.machine, cpu, workload.reader(), turns, files);
    }

    if (!listener.is_on_loopback()) {
        request.warn("whoever can reach " + listener.address() + " can use the server; it asks for no password");
    }
    signals.tolerate_one(true);
    request.on_listening(listener.address());
    testbed.run();
    testbed.scheduler.on_activation = nullptr;
    if (const std::exception_ptr failure = server.board.thread().failure()) {
        std::rethrow_exception(failure);
    }

    RunReport report{.outcome = turns.ending() == script::Ending::Finished ? Outcome::Finished : Outcome::Limit,
                     .task = workload.reader()->tasks().front().name,
                     .cpu = cpus.front(),
                     .sink = files.sink(),
                     .warnings = files.finish(testbed.machine.images)};
    report.has_snapshot = !files.for_decoder().snapshots.empty();
    report.client_cpus = cpus.size();
    testbed.finish(report);
    account_for_bare_run(testbed, keeper, files.for_decoder(), workload.reader(), depth_of_audit(config), report);
    std::ranges::copy(workload.capture_warnings(), std::back_inserter(report.warnings));
    if (workload.reader()->tasks().size() > 1) {
        report.warnings.emplace_back("only the workload's first task ran, since there is no kernel");
    }
    return report;
}

}  // namespace

RunReport serve(RunConfig config, const ServeRequest& request, const Installation& installation) {
    config.outside_software = "the client";
    return run_with(config, installation, [&](const RunPlan& plan, const OutputFolder& out, UserSignals& signals) {
        if (std::holds_alternative<std::monostate>(config.workload)) {
            const bool is_riscv = has_riscv_encoders(plan.platform);
            config.workload = installation.traces() / (is_riscv ? "sort-rv64.tfr" : "sort.tfr");
        }
        return serve_workload(config, request, plan, out, installation, signals);
    });
}

}  // namespace tracefab
