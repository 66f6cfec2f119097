// A config's "expect": what must be true of report.json and dmesg.txt when the run is over.
#pragma once

#include <filesystem>
#include <vector>

#include "expect/condition.hpp"
#include "expect/report_path.hpp"
#include "report/run_report.hpp"

namespace tracefab {

class Expectations {
public:
    Expectations() = default;
    /// Throws InputError at the first one that is malformed.
    explicit Expectations(const Json& object);

    bool is_empty() const { return of_values_.empty() && of_log_.empty(); }
    /// Those of the report in the config's order, then those of the log.
    std::vector<ExpectationResult> check(const RunReport& report, const std::filesystem::path& log) const;

    struct OfValue {
        JsonMember written;
        ReportPath path;
        Condition condition;
    };

    struct OfLog {
        Json written;
        Condition line;
        Condition count;
    };

private:
    bool looks_at(std::string_view key) const;

    std::vector<OfValue> of_values_;
    std::vector<OfLog> of_log_;
};

}  // namespace tracefab
