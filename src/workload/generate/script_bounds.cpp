#include "workload/generate/script_bounds.hpp"

#include <fmt/core.h>

#include "text/names.hpp"

namespace tracefab::workload {
namespace {

constexpr double most_script_tasks = 200'000;
constexpr double most_script_instructions = 1e10;
/// Roughly what a step or a turn of a loop costs beside its computing.
constexpr double step_overhead = 3;

/// Doubles, because nested repeats overflow any integer.
struct ScriptCost {
    double instructions = 0;
    double started_tasks = 0;
};

class BoundsCheck {
public:
    BoundsCheck(const Script& script, bool limited)
        : script_(script), limited_(limited), entered_(script.programs.size()), costs_(script.programs.size()) {}

    ScriptCost of_program(std::size_t number, const Place& place) {
        std::optional<ScriptCost>& cost = costs_[number];
        if (cost) {
            return *cost;
        }
        if (entered_[number]) {
            throw place.error(fmt::format(R"(program {} leads to an exec of itself, which never ends; use "repeat")",
                                          in_quotes(script_.programs[number].name)));
        }
        entered_[number] = true;
        return cost.emplace(of_steps(script_.programs[number].steps));
    }

private:
    ScriptCost of_steps(const Steps& steps) {
        ScriptCost total;
        for (const Step& step : steps) {
            const ScriptCost cost = of_step(step);
            total.instructions += cost.instructions + step_overhead;
            total.started_tasks += cost.started_tasks;
            if (total.started_tasks > most_script_tasks) {
                throw step.place.error(
                    fmt::format("with this step the script starts more than {} tasks; start fewer", most_script_tasks));
            }
            if (total.instructions > most_script_instructions && !limited_) {
                throw step.place.error(
                    "with this step the script runs more than ten billion instructions; compute or repeat less");
            }
        }
        return total;
    }

    ScriptCost of_step(const Step& step) {
        if (const auto* compute = std::get_if<Compute>(&step.action)) {
            return {.instructions = static_cast<double>(compute->shape.instructions)};
        }
        if (const auto* start = std::get_if<Start>(&step.action)) {
            const ScriptCost child = of_steps(start->steps);
            return {child.instructions + step_overhead, child.started_tasks + 1};
        }
        if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
            const ScriptCost turn = of_steps(repeat->steps);
            const auto count = static_cast<double>(repeat->count);
            return {(turn.instructions + step_overhead) * count, turn.started_tasks * count};
        }
        if (const auto* exec = std::get_if<Exec>(&step.action)) {
            return of_program(exec->program, step.place);
        }
        return {};
    }

    const Script& script_;
    bool limited_;
    std::vector<bool> entered_;
    std::vector<std::optional<ScriptCost>> costs_;
};

}  // namespace

void check_bounds(const Script& script, std::optional<std::uint64_t> max_instructions) {
    const bool limited = max_instructions && static_cast<double>(*max_instructions) <= most_script_instructions;
    BoundsCheck(script, limited).of_program(0, {});
}

}  // namespace tracefab::workload
