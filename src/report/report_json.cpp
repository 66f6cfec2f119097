#include "report/report_json.hpp"

#include <array>

#include "config/json_writer.hpp"
#include "files/binary_file.hpp"

namespace tracefab {
namespace {

constexpr std::uint64_t report_format = 1;

Json instructions_json(const InstructionCounts& counts) {
    return Json::object()
        .add("retired", counts.retired)
        .add("traced", counts.traced)
        .add("dropped", counts.dropped)
        .add("delivered", counts.delivered)
        .add("missing", counts.missing);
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

Json harvest_json(const os::HarvestRecord& harvest) {
    return Json::object()
        .add("time_ns", whole_nanoseconds(harvest.time))
        .add("cpu", raw(harvest.cpu))
        .add("size", harvest.size)
        .add("truncated", harvest.truncated);
}

Json waits_json(const std::vector<os::WaitRecord>& waits) {
    Json list = Json::array();
    for (const os::WaitRecord& wait : waits) {
        list.push(Json::object()
                      .add("component", wait.component)
                      .add("name", wait.name)
                      .add("count", wait.count)
                      .add("longest_ns", whole_nanoseconds(wait.longest))
                      .add("budget_ns", whole_nanoseconds(wait.budget))
                      .add("timeouts", wait.timeouts));
    }
    return list;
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

Json report_without_harvests(const RunReport& report) {
    static constexpr std::array<std::string_view, 2> outcomes{"finished", "limit"};
    Json warnings = Json::array();
    for (const std::string& warning : report.warnings) {
        warnings.push(warning);
    }
    Json root = Json::object()
                    .add("format", report_format)
                    .add("outcome", outcomes[raw(report.outcome)])
                    .add("platform", report.platform)
                    .add("time_ns", whole_nanoseconds(report.time))
                    .add("instructions", instructions_json(report.instructions))
                    .add("bytes", bytes_json(report))
                    .add("harvests", Json::array())
                    .add("waits", waits_json(report.records.waits))
                    .add("warnings", warnings);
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
    const std::vector<os::HarvestRecord>& harvests = report.records.harvests;
    FileWriter writer(file);
    stream_json(report_without_harvests(report),
                {"harvests", harvests.size(), [&harvests](std::size_t index) { return harvest_json(harvests[index]); }},
                [&writer](std::string_view text) { writer.write(text); });
    writer.close();
}

Json report_tree(const RunReport& report, bool with_harvests) {
    const Json outline = report_without_harvests(report);
    Json tree = Json::object();
    for (JsonMember member : outline.members()) {
        if (with_harvests && member.key == "harvests") {
            for (const os::HarvestRecord& harvest : report.records.harvests) {
                member.value.push(harvest_json(harvest));
            }
        }
        tree.add(member.key, std::move(member.value));
    }
    return tree;
}

}  // namespace tracefab
