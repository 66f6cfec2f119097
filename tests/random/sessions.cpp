// perf and sysfs sessions, every way of draining them, and the kernel around them.
#include <fmt/core.h>

#include <algorithm>

#include "random/random_run.hpp"

namespace tracefab::test {
namespace {

void set_kernel(Choices& choices, Settings& set) {
    const auto sometimes = [&](unsigned odds, const std::string& path, const std::vector<std::string>& values) {
        if (choices.one_in(odds)) {
            set[path] = choices.pick(values);
        }
    };
    sometimes(1, "driver.version", {"6.1", "6.12", "7.3"});
    sometimes(3, "driver.sink_release", {"atomic"});
    sometimes(2, "driver.pause_restart", {"disable_first"});
    sometimes(5, "driver.debug_print", {"true"});
    sometimes(5, "os.console_baud", {"20000000"});
    sometimes(3, "os.migrate_every", {"9us", "40us"});
    sometimes(2, "os.time_slice", {"5us"});
    sometimes(4, "os.tick", {"11us"});
    sometimes(2, "os.fork_time", {"1us"});
    sometimes(1, "os.exec_time", {"20us", "60us"});
    sometimes(5, "os.new_pid_at_exec", {"true"});
    sometimes(25, "os.pid_in_contextidr", {"false"});
    sometimes(3, "os.kernel_in_sysfs", {"true", "false"});
    sometimes(1, "tool.latency", {"2us", "50us"});
    sometimes(3, "tool.snapshot_copy", {"new", "old", "modulo"});
}

void set_tracers(Choices& choices, const Board& board, Settings& set) {
    if (!board.is_riscv) {
        set["driver.etm_sync_period"] = choices.pick({"256", "256", "4096"});
        set["driver.etm_stall"] = choices.pick({"off", "off", "off", "3"});
        set["driver.strobe_window"] = choices.pick({"30", "700"});
        set["driver.strobe_period"] = choices.pick({"1", "3"});
        return;
    }
    set["rvtrace.format"] = choices.pick({"ntrace", "etrace"});
    set["rvtrace.mode"] = choices.pick({"htm", "btm"});
    set["rvtrace.syncmode"] = choices.pick({"clocks", "messages", "halfwords", "off"});
    set["rvtrace.syncmax"] = choices.pick({"2", "6"});
    set["rvtrace.src_bits"] = choices.pick({"3", "8", "12"});
    set["rvtrace.context"] = choices.one_in(20) ? "false" : "true";
    for (const std::string option : {"implicit_return", "repeats", "extend_address", "full_address", "stall"}) {
        set["rvtrace." + option] = choices.pick({"false", "true"});
    }
}

/// Every ETM of a Juno can flush its TMCs, and every task passes through this function.
void add_flush_trigger(Choices& choices, Json& session, Settings& set) {
    session.add("flush_at", "__switch_to");
    if (choices.one_in(2)) {
        session.add("stop_on_flush", true);
        set["driver.version"] = "7.3";
    }
}

Json sysfs_session(Choices& choices, const Board& board) {
    const std::string sink = !board.port.empty() && choices.one_in(2) ? board.port
                             : board.perf_sinks.empty()               ? choices.pick(board.etrs)
                                                                      : choices.pick(board.perf_sinks);
    Json session = Json::object().add("sysfs", true).add("sink", sink);
    if (std::ranges::count(board.etrs, sink) != 0 && choices.one_in(2)) {
        session.add("buffer_size", choices.pick({"4K", "16K"}));
    }
    if (!board.perf_sinks.empty() && choices.one_in(3)) {
        session.add("sources", Json::array().push(
                                   fmt::format("{}{}", board.is_riscv ? "encoder" : board.tracer, choices.below(2))));
    }
    return session;
}

std::string trace_event(Choices& choices, const Board& board, bool starts_paused) {
    std::string terms;
    const auto sometimes = [&](unsigned odds, const std::string& term) {
        terms += choices.one_in(odds) ? (terms.empty() ? "" : ",") + term : "";
    };
    if (!board.perf_sinks.empty()) {
        sometimes(2, "@" + choices.pick(board.perf_sinks));
    }
    if (!board.is_riscv) {
        for (const char* term : {"retstack", "cycacc", "branch_broadcast"}) {
            sometimes(5, term);
        }
        sometimes(10, "autofdo");
        sometimes(10, choices.pick({"timestamp,contextid", "timestamp=0", "contextid=0"}));
    }
    if (starts_paused) {
        sometimes(1, "aux-action=start-paused");
    }
    return fmt::format("{}/{}/{}", board.is_riscv ? "rvtrace" : "cs_etm", terms,
                       choices.pick({"u", "u", "u", "", "", "k"}));
}

void add_drain(Choices& choices, const Board& board, Json& session, Json& events) {
    switch (choices.below(8)) {
        case 0: session.add("snapshot", "e"); break;
        case 1:
            session.add("snapshot", choices.pick({"e", "e4K"})).add("snapshot_every", choices.pick({"30us", "110us"}));
            break;
        case 2:
        case 3:
            if (!board.has_trbes()) {
                session.add("poll_every", choices.pick({"10us", "20us", "70us"}));
            }
            break;
        case 4: events.push(fmt::format("cycles/period={}/", choices.pick({"40", "1500", "9000"}))); break;
        default: break;
    }
}

Json perf_session(Choices& choices, const Board& board, Settings& set) {
    const bool pauses = choices.one_in(6);
    Json events = Json::array().push(trace_event(choices, board, pauses && choices.one_in(2)));
    if (pauses) {
        events.push(fmt::format("cycles/aux-action=resume,period={}/", choices.pick({"2000", "7000", "23000"})));
        events.push(fmt::format("cycles/aux-action=pause,period={}/", choices.pick({"5000", "11000", "40000"})));
    }
    Json session = Json::object().add("aux_size", choices.pick({board.has_trbes() ? "32K" : "4K", "8K", "16K", "1M"}));
    add_drain(choices, board, session, events);
    const bool is_direct = !board.etrs.empty() && choices.one_in(6);
    if (is_direct) {
        set["driver.direct"] = "true";
        set["driver.cap_direct"] = choices.pick({"true", "false"});
        for (const std::string& etr : board.etrs) {
            set[etr + ".coherent"] = "true";
        }
    }
    switch (choices.below(is_direct ? 3 : 7)) {
        case 0:
        case 1: session.add("per_thread", true); break;
        case 2: session.add("cpus", choices.pick({"0", "1", "0,1"})); break;
        case 3: session.add("all_cpus", true); break;
        default: break;
    }
    if (!board.is_riscv && session.find("per_thread") != nullptr && choices.one_in(6)) {
        session.add("filter", choices.pick({"filter compute #1 @/workload/main", "filter main @/workload/main"}));
    }
    return session.add("event", events);
}

}  // namespace

Json draw_sessions(Choices& choices, const Board& board, Settings& set) {
    set_kernel(choices, set);
    set_tracers(choices, board, set);
    Json sessions = Json::array();
    for (unsigned left = choices.one_in(5) ? 2 + choices.below(2) : 1; left != 0; --left) {
        sessions.push(choices.one_in(4) && !board.has_trbes() ? sysfs_session(choices, board)
                                                              : perf_session(choices, board, set));
    }
    if (const Json* sink = sessions.elements().front().find("sink");
        board.platform == "juno" && sessions.elements().size() == 1 && sink != nullptr &&
        sink->string() != board.port && choices.one_in(2)) {
        Json session = sessions.elements().front();
        add_flush_trigger(choices, session, set);
        return Json::array().push(session);
    }
    return sessions;
}

}  // namespace tracefab::test
