#include "batch/sweep/views/files.hpp"

#include <fmt/ranges.h>

#include "batch/sweep/journal.hpp"
#include "config/json_writer.hpp"
#include "host/binary_file.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::sweep {
namespace {

constexpr std::uint64_t results_format = 1;

/// As RFC 4180 has it. An apostrophe keeps a spreadsheet from taking the text for a formula.
std::string text_cell(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    const bool is_formula = first != std::string_view::npos && text.find_first_of("=+-@") == first;
    const std::string cell = (is_formula ? "'" : "") + replaced(text, '"', R"("")");
    return cell.find_first_of(",;\"\t\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string measure_cell(const Json& value) {
    if (value.kind() == Json::Kind::Null) {
        return "";
    }
    return value.kind() == Json::Kind::String ? text_cell(value.string()) : value.scalar();
}

Json measure_at(const Row& row, std::size_t index) {
    return row.result->is_finished() ? row.result->measures.at(index) : Json();
}

/// Its column's name, and its text.
using Cell = std::pair<std::string, std::string>;

std::vector<Cell> cells_of(const Results& results, const Row& row) {
    std::vector<Cell> cells;
    for (std::size_t axis = 0; axis < results.paths.size(); ++axis) {
        cells.emplace_back(results.paths[axis], text_cell(row.values[axis].text));
    }
    if (results.seeds != 0) {
        cells.emplace_back("seed", std::to_string(row.seed));
    }
    cells.emplace_back("status", status_names.at(raw(row.result->status)));
    for (std::size_t index = 0; index < results.measures.size(); ++index) {
        cells.emplace_back(results.measures[index], measure_cell(measure_at(row, index)));
    }
    cells.emplace_back("reason", text_cell(row.result->reason));
    cells.emplace_back("failed", text_cell(fmt::to_string(fmt::join(list_of(row.result->failed, &Unmet::path), "; "))));
    if (results.keeps_files) {
        cells.emplace_back("folder", text_cell(row.folder));
    }
    cells.emplace_back("command", text_cell(row.command));
    return cells;
}

Json value_json(const std::optional<Value>& value) {
    return value ? Json::object().add("text", value->text).add("number", value->number) : Json();
}

Json values_json(const Results& results, const std::vector<Value>& values) {
    Json object = Json::object();
    for (std::size_t axis = 0; axis < values.size(); ++axis) {
        object.add(results.paths[axis], value_json(values[axis]));
    }
    return object;
}

Json row_json(const Results& results, const Row& row) {
    Json measures = Json::object();
    for (std::size_t index = 0; index < results.measures.size(); ++index) {
        measures.add(results.measures[index], measure_at(row, index));
    }
    return Json::object()
        .add("values", values_json(results, row.values))
        .add("seed", results.seeds != 0 ? Json(row.seed) : Json())
        .add("status", status_names.at(raw(row.result->status)))
        .add("measures", measures)
        .add("reason", row.result->reason)
        .add("failed", unmet_json(row.result->failed))
        .add("warnings", Json::array_of(row.result->warnings))
        .add("folder", results.keeps_files ? Json(row.folder) : Json())
        .add("command", row.command);
}

Json units_json(const Results& results) {
    Json units = Json::object();
    for (std::size_t axis = 0; axis < results.paths.size(); ++axis) {
        units.add(results.paths[axis], results.units[axis].empty() ? Json() : Json(results.units[axis]));
    }
    return units;
}

Json findings_json(const Results& results) {
    static constexpr std::array kinds{"from", "up_to", "throughout", "nowhere", "undecided"};
    return Json::array_of(results.findings, [&](const Finding& finding) {
        return Json::object()
            .add("values", values_json(results, finding.values))
            .add("path", results.paths.back())
            .add("holds", kinds.at(raw(finding.kind)))
            .add("holds_at", value_json(finding.holds_at))
            .add("fails_at", value_json(finding.fails_at))
            .add("failed", unmet_json(finding.failed))
            .add("crossings", finding.crossings);
    });
}

}  // namespace

void write_results_csv(const std::filesystem::path& file, const Results& results) {
    FileWriter writer(file);
    const auto write_line = [&](const Row& row, auto part) {
        writer.write(fmt::format("{}\n", fmt::join(list_of(cells_of(results, row), part), ",")));
    };
    const PointResult none;
    write_line({.values = std::vector<Value>(results.paths.size()), .result = &none},
               [](const Cell& cell) { return text_cell(cell.first); });
    for (const Row& row : results.rows) {
        if (row.result != nullptr) {
            write_line(row, &Cell::second);
        }
    }
    writer.close();
}

void write_results_json(const std::filesystem::path& file, const Results& results) {
    std::vector<const Row*> rows;
    for (const Row& row : results.rows) {
        if (row.result != nullptr) {
            rows.push_back(&row);
        }
    }
    const Json outline = Json::object()
                             .add("format", results_format)
                             .add("complete", rows.size() == results.rows.size())
                             .add("paths", Json::array_of(results.paths))
                             .add("units", units_json(results))
                             .add("found", findings_json(results))
                             .add("warnings", Json::array_of(results.warnings))
                             .add("points", Json::array());
    FileWriter writer(file);
    stream_json(outline, {"points", rows.size(), [&](std::size_t index) { return row_json(results, *rows[index]); }},
                [&writer](std::string_view text) { writer.write(text); });
    writer.close();
}

}  // namespace tracefab::sweep
