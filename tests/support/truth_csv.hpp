// Reads a run's truth.csv, and holds it against its report.json.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "config/json_syntax.hpp"

namespace tracefab::test {

struct CsvRow {
    unsigned cpu = 0;
    std::int64_t task = 0;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t instructions = 0;
    std::uint64_t time_ns = 0;
    std::string fate;
};
using CsvRows = std::vector<CsvRow>;

inline CsvRows read_truth(const std::filesystem::path& folder) {
    std::ifstream file(folder / "truth.csv");
    std::string line;
    if (!std::getline(file, line) || line != "cpu,task,start,end,instructions,time_ns,fate") {
        throw std::runtime_error("truth.csv lacks its header");
    }
    CsvRows rows;
    while (std::getline(file, line)) {
        const bool has_its_columns = std::count(line.begin(), line.end(), ',') == 6;
        std::replace(line.begin(), line.end(), ',', ' ');
        std::istringstream cells(line);
        CsvRow& row = rows.emplace_back();
        cells >> row.cpu >> row.task >> std::hex >> row.start >> row.end >> std::dec >> row.instructions >>
            row.time_ns >> row.fate;
        if (!cells || !has_its_columns || row.instructions == 0) {
            throw std::runtime_error("truth.csv has the row " + line);
        }
    }
    return rows;
}

inline constexpr std::uint64_t a64_size = 4;

/// For A64.
inline std::vector<std::uint64_t> delivered_addresses(const CsvRows& rows) {
    std::vector<std::uint64_t> addresses;
    for (const CsvRow& row : rows) {
        for (std::uint64_t at = row.start; at < row.end && row.fate == "delivered"; at += a64_size) {
            addresses.push_back(at);
        }
    }
    return addresses;
}

/// Instructions by fate.
inline std::map<std::string, std::uint64_t> fates_in(const CsvRows& rows) {
    std::map<std::string, std::uint64_t> sums;
    for (const CsvRow& row : rows) {
        sums[row.fate] += row.instructions;
    }
    return sums;
}

/// Where the rows are out of order, or their sums are not the report's. With one session, each cause has just as many
/// instructions as its gaps.
inline std::string truth_against_report(const std::filesystem::path& folder, bool has_one_session) {
    const CsvRows rows = read_truth(folder);
    const Json report = read_json(folder / "report.json");
    const Json& counts = *report.find("instructions");
    const auto number = [](const Json* value) -> std::uint64_t { return std::stoull(value->scalar()); };
    std::map<std::string, std::uint64_t> expected{{"delivered", number(counts.find("delivered"))},
                                                  {"overflow", number(counts.find("dropped"))}};
    for (const JsonMember& missing : counts.find("missing_to")->members()) {
        expected[missing.key] = number(&missing.value);
    }
    std::map<std::string, std::uint64_t> of_gaps;
    for (const Json& gap : report.find("gaps")->elements()) {
        of_gaps[gap.find("cause")->string()] += number(gap.find("instructions"));
    }
    std::map<std::string, std::uint64_t> sums = fates_in(rows);
    std::string faults;
    const auto compare = [&faults](const std::string& what, std::uint64_t in_truth, std::uint64_t in_report) {
        faults += in_truth == in_report ? "" : fmt::format("truth.csv has {} {}, not {}\n", in_truth, what, in_report);
    };
    std::uint64_t total = 0;
    for (const auto& [fate, count] : sums) {
        total += count;
    }
    compare("in all", total, number(counts.find("retired")));
    // What nobody asked for shares this word with what a replicator dropped.
    expected.erase("filtered");
    of_gaps.erase("filtered");
    sums.erase("filtered");
    for (const auto& [fate, count] : expected) {
        compare(fate, sums[fate], count);
    }
    if (has_one_session && number(report.find("gap_totals")->find("count")) == report.find("gaps")->elements().size()) {
        sums.erase("delivered");
        sums.erase("unknown");
        for (const auto& [cause, count] : of_gaps) {
            sums.try_emplace(cause);
        }
        for (const auto& [fate, count] : sums) {
            compare("in gaps of " + fate, count, of_gaps[fate]);
        }
    }
    const auto is_earlier = [](const CsvRow& one, const CsvRow& other) { return one.time_ns < other.time_ns; };
    return faults + (std::is_sorted(rows.begin(), rows.end(), is_earlier) ? "" : "truth.csv goes back in time\n");
}

}  // namespace tracefab::test
