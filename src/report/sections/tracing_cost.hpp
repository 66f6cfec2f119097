// The answer to "what did tracing cost, and what did it get?".
#pragma once

#include <string>
#include <vector>

#include "config/json.hpp"
#include "report/run_report.hpp"

namespace tracefab {

struct TaskCost {
    const os::TaskPace* traced = nullptr;
    os::Headway untraced;

    double slowdown() const;
    double time_lost() const;
};

/// Of the tasks that ran both traced and untraced. Those that lost most time come first.
std::vector<TaskCost> task_costs(const RunReport& report);
/// Such as "2.16% slower than untraced".
std::string against_untraced(double slowdown);

/// Adds "workload", "costs", "file_bytes" and "file_growth".
void add_tracing_cost(Json& root, const RunReport& report);
std::string tracing_cost_lines(const RunReport& report);

}  // namespace tracefab
