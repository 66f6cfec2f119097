#include "end_to_end/sweeps/sweep_space.hpp"

#include "config/json_syntax.hpp"
#include "support/catch.hpp"

namespace tracefab::test {

SweepSpace::SweepSpace() {
    std::filesystem::copy_file(source_dir() / "traces/sort.tfr", *this / "sort.tfr");
    write_config("ring.json", R"("workload": "sort.tfr", "expect": {"gap_totals.count": 0})");
}

void SweepSpace::write_config(const std::string& name, const std::string& extra) const {
    write_file(*this / name,
               R"({"format": 1, "platform": "juno", "session": {"event": "cs_etm/@tmc_etr0/u", "per_thread": true}, )" +
                   extra + "}");
}

CommandResult SweepSpace::sweep(const std::string& arguments, int status) const {
    CommandResult result = tracefab("sweep " + arguments);
    INFO(arguments << "\n" << result.out << result.err);
    REQUIRE(result.status == status);
    return result;
}

std::vector<CsvRow> SweepSpace::rows(const std::string& folder) const {
    const CommandResult read = shell("cd " + quoted_word(folder) +
                                     " && sqlite3 -json :memory: '.import --csv results.csv t' 'select * from t'");
    REQUIRE(read.err.empty());
    const Json table = parse_json(read.out.empty() ? "[]" : read.out, "sqlite3");
    std::vector<CsvRow> all;
    for (const Json& line : table.elements()) {
        CsvRow& row = all.emplace_back();
        for (const JsonMember& cell : line.members()) {
            row[cell.key] = cell.value.scalar();
        }
    }
    return all;
}

Texts SweepSpace::column(const std::string& name, const std::string& folder) const {
    Texts cells;
    for (const CsvRow& row : rows(folder)) {
        cells.push_back(row.at(name));
    }
    return cells;
}

std::string SweepSpace::query(const std::string& filter, const std::string& folder) const {
    return shell("jq -cj " + quoted_word(filter) + " " + quoted_word(folder + "/results.json")).out;
}

std::string SweepSpace::results(const std::string& folder) const {
    return read_file(*this / folder / "results.csv") + read_file(*this / folder / "results.json");
}

}  // namespace tracefab::test
