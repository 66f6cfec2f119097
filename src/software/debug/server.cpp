#include "software/debug/server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "platform/description/core_units.hpp"
#include "software/bare/conclusion.hpp"
#include "software/bare/vectors.hpp"
#include "software/debug/board.hpp"
#include "software/debug/devmemd.hpp"
#include "software/debug/read_out.hpp"
#include "software/debug/remote_bitbang.hpp"
#include "software/linux/perf/options/perf_plan.hpp"
#include "text/wording.hpp"
#include "workload/replay.hpp"

namespace tracefab::debug {
namespace {

/// The board and its clients, who come one at a time. Make it during elaboration.
class Reception {
public:
    Reception(const ServeRequest& request, const Listener& listener, Hardware& hardware, bare::Turns& turns,
              const UserSignals& signals)
        : board(hardware.platform, hardware.machine),
          request_(request),
          listener_(listener),
          turns_(turns),
          signals_(signals),
          debug_port_(board, hardware.platform.description()) {
        board.thread().post([this](Processor& /*here*/) { serve_clients(); });
        // A client's request may take long, or for ever.
        hardware.scheduler.on_activation = [this] { must_end(); };
        // A client will want to look at a hang, unless that is what has swallowed its access.
        hardware.machine.hangs.on_lasting_hang = [this, patience = hardware.machine.params.hang_patience] {
            if (board.access_time() > std::max(patience, shortest_lost_access)) {
                turns_.end(bare::Ending::Hang);
            }
        };
    }

    Board board;

private:
    /// More than the slowest APB takes to answer.
    static constexpr Time shortest_lost_access = milliseconds(10);

    bool must_end() {
        if (signals_.received() != 0) {
            turns_.end(bare::Ending::Finished);
        }
        return turns_.has_ended();
    }

    void serve_clients() {
        while (const std::optional<Socket> client = listener_.accept(give_up_)) {
            converse(*client);
            if (!must_end()) {
                board.catch_up();
            }
            if (request_.ends_with_first_client) {
                turns_.end(bare::Ending::Finished);
            }
        }
    }

    std::unique_ptr<Conversation> begin_conversation() {
        if (request_.protocol == ServeRequest::Protocol::Devmemd) {
            return std::make_unique<Devmemd>(board, request_.step);
        }
        return std::make_unique<RemoteBitbang>(board, debug_port_, request_.step);
    }

    void converse(const Socket& client) {
        const std::unique_ptr<Conversation> conversation = begin_conversation();
        for (bool goes_on = true; goes_on;) {
            const Bytes received = client.receive(give_up_);
            Bytes reply;
            try {
                goes_on = !received.empty() && std::ranges::all_of(received, [&](std::uint8_t byte) {
                    return !must_end() && conversation->take(byte, reply);
                });
            } catch (const ProtocolError& error) {
                request_.warn(std::string("dropped a client: ") + error.what());
                goes_on = false;
            }
            goes_on = client.send(reply, give_up_) && goes_on;
        }
    }

    const ServeRequest& request_;
    const Listener& listener_;
    bare::Turns& turns_;
    const UserSignals& signals_;
    DebugPort debug_port_;
    GiveUp give_up_ = [this] { return must_end(); };
};

/// Has a CPU run the first task of a recording with no kernel, and start it over whenever it ends, until `turns` ends
/// the run.
void run_endlessly(Machine& machine, CpuId cpu, const std::shared_ptr<RecordingReader>& recording, bare::Turns& turns,
                   bare::TraceFiles& files) {
    turns.join(cpu);
    machine.processor(cpu).post([&machine, recording, &turns, &files](Processor& here) {
        here.cpu().set_vectors(bare::vectors);
        for (bool is_first_round = true;; is_first_round = false) {
            Replay task(recording, 0, 0);
            if (is_first_round) {
                files.note_task(task.task_id());
                files.note_mappings(task.initial_mappings());
            }
            for (bool has_ended = false; !has_ended;) {
                const bool has_trapped =
                    turns.run(here.id(), task, {Privilege::User, task.task_id()}) == Cpu::Stop::Trap;
                has_ended = !has_trapped || task.request().exits;
                if (has_trapped && is_first_round) {
                    files.note_mappings(task.request().mappings);
                }
                here.delay(machine.params.trap_time + (has_trapped ? task.request().sleep : Time{}));
            }
        }
    });
}

}  // namespace

Software::Replays Server::prepare(Stage& stage) {
    cpus_ = os::parse_cpu_list(request_.cpus.value_or(Json("0")), stage.platform.with_role(Role::Cpu).size());
    listener_.emplace(request_.address);
    return {cpus_, stage.limit};
}

FileNames Server::file_names(const Stage& stage) const {
    return ReadOut::file_names(stage.platform);
}

Findings Server::run(Stage& stage) {
    Hardware& hardware = stage.hardware();
    bare::Turns turns("tracefab:turns", hardware.machine, stage.limit.value_or(Hardware::longest_run), 0);
    bare::TraceFiles files(bare::TraceFiles::Snapshot::OfDumps, hardware.platform, hardware.machine.memory,
                           stage.folder);
    ReadOut read_out(hardware.platform, hardware.ledger, files);
    Reception reception(request_, *listener_, hardware, turns, stage.signals);
    reception.board.on_memory_read = [&read_out](const Transfer& transfer) { read_out.note_memory_read(transfer); };
    for (const CpuId cpu : cpus_) {
        run_endlessly(hardware.machine, cpu, stage.workload.reader, turns, files);
    }

    if (has_ete(stage.platform)) {
        request_.warn("an ETE or a TRBE has only system registers, which no client can reach");
    }
    if (!listener_->is_on_loopback()) {
        request_.warn("whoever can reach " + listener_->address() + " can use the server; it asks for no password");
    }
    stage.signals.tolerate_one(true);
    request_.on_listening(listener_->address());
    hardware.run();
    hardware.scheduler.on_activation = nullptr;
    if (const std::exception_ptr failure = reception.board.thread().failure()) {
        std::rethrow_exception(failure);
    }

    Findings findings = bare::conclude(stage, turns, files);
    const auto& tasks = stage.workload.reader->tasks();
    findings.subject = cpus_.size() > 1 ? fmt::format("{} on {} of", tasks.front().name, counted(cpus_.size(), "CPU"))
                                        : fmt::format("{} on CPU {} of", tasks.front().name, raw(cpus_.front()));
    stage.workload.warn(findings, false);
    if (tasks.size() > 1) {
        findings.warnings.emplace_back("only the workload's first task ran, since there is no kernel");
    }
    return findings;
}

}  // namespace tracefab::debug
