#pragma once

#include <map>
#include <string>
#include <vector>

#include "end_to_end/tool.hpp"

namespace tracefab::test {

using CsvRow = std::map<std::string, std::string>;
using Texts = std::vector<std::string>;

/// A workspace with "ring.json", a config that expects the shipped sort to lose no trace on Juno.
class SweepSpace : public Workspace {
public:
    SweepSpace();

    /// `extra` is more members of the config.
    void write_config(const std::string& name, const std::string& extra) const;
    /// `tracefab sweep`, which must exit with `status`.
    CommandResult sweep(const std::string& arguments, int status = 0) const;
    /// FOLDER/results.csv, as SQLite reads it.
    std::vector<CsvRow> rows(const std::string& folder = "out") const;
    Texts column(const std::string& name, const std::string& folder = "out") const;
    /// What jq makes of FOLDER/results.json.
    std::string query(const std::string& filter, const std::string& folder = "out") const;
    /// Both files.
    std::string results(const std::string& folder) const;
};

}  // namespace tracefab::test
