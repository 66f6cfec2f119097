#include "report/json/report_json.hpp"

#include <array>

#include "config/json_writer.hpp"
#include "host/binary_file.hpp"
#include "report/sections/faults.hpp"
#include "report/sections/gaps.hpp"
#include "report/sections/messages.hpp"
#include "report/sections/samples.hpp"
#include "report/sections/timing.hpp"
#include "report/sections/trace_load.hpp"
#include "report/sections/tracing_cost.hpp"

namespace tracefab {
namespace {

constexpr std::uint64_t report_format = 1;

Json instructions_json(const InstructionCounts& counts) {
    Json causes = Json::object();
    for (const MissingCount& missing : counts.missing_by_cause) {
        causes.add(missing.cause.name, missing.instructions);
    }
    return Json::object()
        .add("retired", counts.retired)
        .add("traced", counts.traced)
        .add("dropped", counts.dropped)
        .add("delivered", counts.delivered)
        .add("missing", counts.missing)
        .add("missing_to", causes)
        .add("misleading", counts.misleading);
}

Json empty_traces_json(const std::vector<SessionSummary>& sessions) {
    Json list = Json::array();
    for (std::size_t number = 0; number < sessions.size(); ++number) {
        if (!sessions[number].why_empty.empty()) {
            list.push(Json::object().add("session", number + 1).add("cause", sessions[number].why_empty));
        }
    }
    return list;
}

Json bytes_json(const RunReport& report) {
    Json lost = Json::object();
    for (std::size_t cause = 0; cause < loss_causes.size(); ++cause) {
        if (report.bytes.lost[cause] != 0) {
            lost.add(loss_causes[cause].name, report.bytes.lost[cause]);
        }
    }
    Json holders = Json::object();
    for (const auto& [holder, count] : report.bytes.in_flight_at) {
        holders.add(holder, count);
    }
    return Json::object()
        .add("produced", report.bytes.produced)
        .add("delivered", report.bytes.delivered)
        .add("in_flight", report.bytes.in_flight)
        .add("lost", lost)
        .add("in_flight_at", holders)
        .add("repeated", report.bytes.repeated)
        .add("undecodable", report.undecodable_bytes);
}

Json harvest_json(const HarvestRecord& harvest) {
    Json entry = Json::object()
                     .add("time_ns", whole_nanoseconds(harvest.time))
                     .add("cpu", raw(harvest.cpu))
                     .add("size", harvest.size)
                     .add("truncated", harvest.truncated)
                     .add("sink_users", harvest.sink_users ? Json(std::uint64_t{*harvest.sink_users}) : Json());
    if (harvest.has_collided) {
        entry.add("collision", true);
    }
    if (harvest.saved) {
        entry.add("saved", *harvest.saved);
    }
    if (harvest.reading) {
        entry.add("status", hex_text(harvest.reading->status))
            .add("read_pointer", hex_text(raw(harvest.reading->read_pointer)))
            .add("write_pointer", hex_text(raw(harvest.reading->write_pointer)));
    }
    return entry;
}

Json buffers_json(const std::vector<BufferRecord>& buffers) {
    return Json::array_of(buffers, [](const BufferRecord& buffer) {
        return Json::object()
            .add("sink", buffer.sink)
            .add("mode", buffer.mode)
            .add("size", buffer.size)
            .add("address", hex_text(raw(buffer.address)))
            .add("first_page", hex_text(raw(buffer.first_page)))
            .add("direct", buffer.is_ring);
    });
}

Json components_json(const std::vector<ComponentCounters>& components) {
    Json all = Json::object();
    for (const ComponentCounters& component : components) {
        Json counters = Json::object();
        for (const Counter& counter : component.counters) {
            counters.add(counter.name, counter.value);
        }
        all.add(component.name, counters);
    }
    return all;
}

Json program_json(const RunReport& report) {
    const ProgramEnding ending = report.outcome == Outcome::Finished ? report.program : ProgramEnding{};
    const auto number = [](std::optional<int> value) {
        return value ? Json(static_cast<std::uint64_t>(*value)) : Json();
    };
    return Json::object()
        .add("exit_status", number(ending.exit_status))
        .add("killed", ending.was_killed)
        .add("signal", number(ending.signal));
}

Json report_without_harvests(const RunReport& report) {
    static constexpr std::array<std::string_view, 4> outcomes{"finished", "limit", "hang", "abort"};
    Json root = Json::object()
                    .add("format", report_format)
                    .add("outcome", outcomes[raw(report.outcome)])
                    .add("platform", report.platform)
                    .add("time_ns", whole_nanoseconds(report.time))
                    .add("instructions", instructions_json(report.instructions))
                    .add("bytes", bytes_json(report))
                    .add("harvests", Json::array())
                    .add("gaps", gaps_json(report.gaps))
                    .add("gap_totals",
                         Json::object().add("count", report.gaps.count).add("instructions", report.gaps.instructions))
                    .add("empty_traces", empty_traces_json(report.session_summaries))
                    .add("scheduler", Json::object()
                                          .add("tasks", report.records.tasks)
                                          .add("switches", report.records.switches)
                                          .add("migrations", report.records.migrations))
                    .add("buffers", buffers_json(report.records.buffers))
                    .add("waits", waits_json(report.records))
                    .add("interrupts_off", interrupts_off_json(report.records))
                    .add("misuse", misuse_json(report.misuse))
                    .add("hang", report.hang ? hang_json(*report.hang) : Json())
                    .add("warnings", Json::array_of(report.warnings));
    if (report.section) {
        root.add(report.section->key, report.section->value);
    } else {
        root.add("program", program_json(report));
        add_tracing_cost(root, report);
    }
    add_trace_load(root, report);
    if (report.messages.is_of_use()) {
        root.add("messages", messages_json(report.messages));
    }
    if (report.records.samples) {
        add_samples(root, *report.records.samples);
    }
    if (report.verdict) {
        root.add("verify", Json::object()
                               .add("passed", !report.verdict->failure)
                               .add("instructions", report.verdict->instructions)
                               .add("failure", report.verdict->failure ? Json(*report.verdict->failure) : Json()));
    }
    if (!report.expectations.empty()) {
        root.add("expectations", expectations_json(report.expectations));
    }
    return root.add("components", components_json(report.components));
}

}  // namespace

void write_report_json(const std::filesystem::path& file, const RunReport& report) {
    const SpilledList<HarvestRecord>& harvests = report.records.harvests;
    FileWriter writer(file);
    stream_json(report_without_harvests(report),
                {"harvests", harvests.size(), [&harvests](std::size_t index) { return harvest_json(harvests[index]); }},
                [&writer](std::string_view text) { writer.write(text); });
    writer.close();
}

Json report_tree(const RunReport& report, bool with_harvests) {
    const Json outline = report_without_harvests(report);
    Json tree = Json::object();
    for (const JsonMember& member : outline.members()) {
        const bool is_long = with_harvests && member.key == "harvests";
        tree.add(member.key, is_long ? Json::array_of(report.records.harvests, harvest_json) : member.value);
    }
    return tree;
}

}  // namespace tracefab
