#include "report/sections/faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "text/wording.hpp"

namespace tracefab {
namespace {

// In the order of AxiResponse.
constexpr std::array<std::string_view, 3> response_names{"OKAY", "SLVERR", "DECERR"};

struct HangKind {
    std::string_view key;
    std::string heading;
};

HangKind kind_of(const Diagnosis& hang) {
    if (hang.is_of_workload) {
        return {"workload", "The workload can never finish,"};
    }
    return hang.is_deadlock ? HangKind{"deadlock", bad_news("Deadlock")} : HangKind{"dead_end", bad_news("Dead end")};
}

Json blockage_json(const Diagnosis::Blockage& blockage) {
    return Json::object()
        .add("component", blockage.component)
        .add("waits_for", Json::array_of(blockage.waits_for))
        .add("since_ns", whole_nanoseconds(blockage.since))
        .add("root", blockage.is_root)
        .add("text", blockage.text);
}

Json burst_json(const Diagnosis::Burst& burst) {
    const AxiTransaction& transaction = burst.transaction;
    const bool is_answered = transaction.answered != Time::never();
    return Json::object()
        .add("initiator", burst.initiator)
        .add("access", transaction.is_write ? "write" : "read")
        .add("address", hex_text(raw(transaction.address)))
        .add("bytes", transaction.bytes)
        .add("issued_ns", whole_nanoseconds(transaction.issued))
        .add("answered_ns", is_answered ? Json(whole_nanoseconds(transaction.answered)) : Json())
        .add("response", is_answered ? Json(response_names[raw(transaction.response)]) : Json());
}

std::string exact_time(Time time) {
    return grouped(whole_nanoseconds(time)) + " ns";
}

std::string blockage_lines(const Diagnosis& hang, bool roots) {
    std::string text;
    for (const Diagnosis::Blockage& blockage : hang.blockages) {
        text += blockage.is_root == roots
                    ? fmt::format("  since {:>12}  {}\n", exact_time(blockage.since), printable(blockage.text))
                    : "";
    }
    return text;
}

/// Those of the interconnect would only say again what its initiators' do.
std::string burst_lines(const Diagnosis& hang) {
    std::string text;
    for (const auto& [initiator, transaction] : hang.bursts) {
        if (std::ranges::count(hang.registers, initiator, &Diagnosis::RegisterDump::component) != 0) {
            text +=
                fmt::format("  at {:>15}  {} {:<5} {:>3} B at {:#x}: {}\n", exact_time(transaction.issued), initiator,
                            transaction.is_write ? "write" : "read", transaction.bytes, raw(transaction.address),
                            transaction.answered == Time::never()
                                ? "no answer"
                                : fmt::format("{} after {}", response_names[raw(transaction.response)],
                                              exact_time(transaction.answered - transaction.issued)));
        }
    }
    return text;
}

std::string register_lines(const Diagnosis& hang) {
    constexpr std::size_t per_line = 7;
    std::string text;
    for (const Diagnosis::RegisterDump& dump : hang.registers) {
        for (std::size_t index = 0; index < dump.values.size(); ++index) {
            text += index % per_line == 0 ? fmt::format("  {:<12}", index == 0 ? dump.component : "") : "";
            text += fmt::format(" {}={:#x}", dump.values[index].first, dump.values[index].second);
            text += (index + 1) % per_line == 0 || index + 1 == dump.values.size() ? "\n" : "";
        }
    }
    return text;
}

std::string headed(const std::string& heading, const std::string& lines) {
    return lines.empty() ? "" : heading + "\n" + lines;
}

}  // namespace

Json hang_json(const Diagnosis& hang) {
    Json registers = Json::object();
    for (const Diagnosis::RegisterDump& dump : hang.registers) {
        Json values = Json::object();
        for (const auto& [name, value] : dump.values) {
            values.add(name, hex_text(value));
        }
        registers.add(dump.component, values);
    }
    return Json::object()
        .add("kind", kind_of(hang).key)
        .add("since_ns", whole_nanoseconds(hang.since))
        .add("time_ns", whole_nanoseconds(hang.time))
        .add("waits", Json::array_of(hang.blockages, blockage_json))
        .add("transactions", Json::array_of(hang.bursts, burst_json))
        .add("registers", registers);
}

std::string hang_text(const Diagnosis& hang) {
    return headed(fmt::format("{} since {}", kind_of(hang).heading, exact_time(hang.since)),
                  blockage_lines(hang, true)) +
           headed("Waiting behind it", blockage_lines(hang, false)) +
           headed("Last bus transactions", burst_lines(hang)) +
           headed("Registers at " + exact_time(hang.time), register_lines(hang));
}

Json misuse_json(std::span<const Misuse> misuse) {
    return Json::array_of(misuse, [](const Misuse& entry) {
        return Json::object()
            .add("kind", misuse_names[raw(entry.kind)])
            .add("time_ns", whole_nanoseconds(entry.time))
            .add("component", entry.component)
            .add("register", entry.register_name)
            .add("count", entry.count)
            .add("text", entry.text);
    });
}

std::string misuse_lines(std::span<const Misuse> misuse) {
    constexpr std::size_t most_shown = 12;
    std::string text;
    for (const Misuse& entry : misuse.first(std::min(misuse.size(), most_shown))) {
        text += labelled(doubtful_news("Misuse"),
                         fmt::format("{}.{} at {}: {}{}", entry.component, entry.register_name, exact_time(entry.time),
                                     entry.text, entry.count > 1 ? " (" + counted(entry.count, "time") + ")" : ""));
    }
    return misuse.size() <= most_shown
               ? text
               : text + labelled(doubtful_news("Misuse"),
                                 fmt::format("{} more in report.json", misuse.size() - most_shown));
}

}  // namespace tracefab
