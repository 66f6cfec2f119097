#include "batch/sweep/work.hpp"

#include <fmt/core.h>

#include "batch/isolated_runs.hpp"
#include "batch/sweep/kept_folder.hpp"
#include "batch/sweep/measure.hpp"
#include "host/status_line.hpp"

namespace tracefab::sweep {
namespace {

Conclusion run_point(const Plan& plan, const Point& point, const Folder& folder, const Installation& installation,
                     const std::filesystem::path& scratch) {
    RunConfig config = plan.config_of(point, folder.recording());
    config.out = plan.request.keeps_files ? folder.path() / kept_folder(plan, point) : scratch;
    const RunReport report = run_to_the_end(config, installation);
    if (report.has_untraced_run_failed) {
        return {TestStatus::Crashed, "the untraced run beside it failed\n"};
    }
    const PointResult result = measure(report, plan.measures);
    return {result.status, result_as_text(result)};
}

PointResult result_of(const Conclusion& conclusion) {
    const PointResult unfinished{conclusion.status, shortened(conclusion.text.substr(0, conclusion.text.find('\n')))};
    // Through text either way, so that a result is the same before and after it is read from the journal.
    return result_from_text(unfinished.is_finished() ? conclusion.text : result_as_text(unfinished));
}

}  // namespace

std::size_t work(const Plan& plan, Shard shard, std::size_t jobs, const Inputs& inputs, Folder& folder,
                 const Installation& installation) {
    StatusLine line;
    std::size_t done = 0;
    for (std::vector<Point> points; !(points = points_to_run(plan, folder.journal(), shard)).empty();) {
        const std::size_t known = done + points.size();
        const auto show_count = [&] { line.draw(fmt::format("{} of {} points", done, known)); };
        show_count();
        run_isolated(
            points.size(), jobs,
            [&](std::size_t index, const std::filesystem::path& scratch) {
                return run_point(plan, points[index], folder, installation, scratch);
            },
            [&](std::size_t index, const Conclusion& conclusion, const std::string&) {
                inputs.require_unchanged();
                folder.journal().add(plan.key(points[index]), result_of(conclusion));
                ++done;
                show_count();
            });
    }
    return done;
}

}  // namespace tracefab::sweep
