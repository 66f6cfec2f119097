#include "batch/sweep/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <exception>

#include "batch/sweep/overlap.hpp"
#include "batch/sweep/search.hpp"
#include "host/lists.hpp"
#include "platform/description/identifiers.hpp"
#include "platform/description/load.hpp"
#include "run/run_plan.hpp"
#include "text/names.hpp"
#include "text/shell_words.hpp"

namespace tracefab::sweep {
namespace {

constexpr std::size_t most_measures = 64;
/// Of the points that are refused, before anything runs.
constexpr std::size_t most_tried = 256;

/// The base, once for each platform that the request names.
std::vector<RunConfig> on_each_platform(const Request& request, const Installation& installation) {
    const Json* argument = first_where(request.vary, varies_platform);
    if (argument == nullptr) {
        return {request.base};
    }
    const Axis axis(*argument, request.base, {});
    return list_of(axis.values, [&](const Value& value) {
        RunConfig config = request.base;
        SessionChanges none;
        axis.knob.turn(value, config, none);
        find_platform(*config.platform, installation.platforms());
        return config;
    });
}

/// A platform that the settings do not suit gets errors as its results, unless all are like that.
std::vector<PlatformDescription> loadable_platforms(const std::vector<RunConfig>& configs,
                                                    const Installation& installation) {
    std::vector<PlatformDescription> platforms;
    std::exception_ptr first_refusal;
    for (const RunConfig& config : configs) {
        try {
            platforms.push_back(load_chosen_platform(config, installation));
        } catch (const InputError&) {
            first_refusal = first_refusal ? first_refusal : std::current_exception();
        }
    }
    if (platforms.empty()) {
        std::rethrow_exception(first_refusal);
    }
    return platforms;
}

std::string clock_path(std::string_view name) {
    return fmt::format("{}.{}", clocks_owner, name);
}

/// Points that differ only in numbers have the same components on each named clock.
Words names_in(const Point& point) {
    return list_of(point.values, [](const Value& value) {
        return value.number.kind() == Json::Kind::Null ? value.text : std::string();
    });
}

}  // namespace

Plan::Plan(Request asked, const Installation& installation)
    : request(std::move(asked)),
      program(installation.program),
      bases(on_each_platform(request, installation)),
      platforms(loadable_platforms(bases, installation)) {
    for (const Json& argument : request.vary) {
        axes.emplace_back(argument, request.base, platforms);
    }
    if (request.find) {
        search.emplace(*request.find, request.base, platforms);
    }
    const std::vector<std::string> all = paths();
    for (const std::string& path : all) {
        if (std::ranges::count(all, path) > 1) {
            throw InputError("--vary", path + " is varied twice; list all its values in one flag");
        }
    }
    warnings = overruled_flags(request.base.settings, knobs(), platforms);
    if (request.seeds) {
        seeds = parse_seed(*request.seeds);
        if (seeds == 0) {
            throw request.seeds->error("it must be at least 1");
        }
    }
    read_measures();
    check_size();
    refuse_idle_knobs(knobs(), unused_clocks(installation));
    check_points(installation);
}

std::set<std::string> Plan::unused_clocks(const Installation& installation) const {
    std::set<std::string> unused;
    for (const Knob* each : knobs()) {
        std::ranges::copy_if(each->targets(), std::inserter(unused, unused.end()),
                             [](const std::string& path) { return path.starts_with(clock_path("")); });
    }
    std::set<Words> seen;
    std::size_t refused = 0;
    for (const Point& point : unused.empty() ? std::vector<Point>{} : outline()) {
        if (unused.empty() || refused == most_tried) {
            return {};
        }
        if (seen.contains(names_in(point))) {
            continue;
        }
        try {
            const PlatformDescription platform = load_chosen_platform(config_of(point), installation);
            for (const ComponentDescription& component : platform.components) {
                unused.erase(clock_path(platform.clocks[component.clock].name));
                unused.erase(clock_path(platform.clocks[component.second_clock].name));
            }
            seen.insert(names_in(point));
        } catch (const InputError&) {
            ++refused;
        }
    }
    // If no point loads, check_points() gives the cause.
    return seen.empty() ? std::set<std::string>{} : unused;
}

void Plan::read_measures() {
    if (request.measures.size() > most_measures) {
        throw InputError("--measure", fmt::format("it can be given at most {} times", most_measures));
    }
    for (const std::string_view path : standard_measures) {
        measures.emplace_back(std::string(path), Place());
    }
    if (request.base.guest) {
        for (const std::string_view path : guest_measures) {
            measures.emplace_back(std::string(path), Place());
        }
    }
    Words taken = paths();
    taken.insert(taken.end(), {"seed", "status", "reason", "failed", "folder", "command"});
    for (const Json& path : request.measures) {
        if (std::ranges::count(taken, path.string()) != 0) {
            throw path.error("the results have a column " + in_quotes(path.string()) + " of their own; leave it out");
        }
        if (std::ranges::count(measures, path.string(), &ReportPath::text) == 0) {
            measures.emplace_back(path.string(), path.place());
        }
    }
}

void Plan::check_size() {
    double count = std::max(seeds, 1U) * static_cast<double>(search ? most_samples(search->ladder.top()) : 1);
    for (const Axis& axis : axes) {
        count *= static_cast<double>(axis.values.size());
    }
    if (count > most_points) {
        throw too_many_points(Place("sweep"), count);
    }
    most_runs_ = static_cast<std::size_t>(count);
}

/// A point that is refused among others that are not is a result. If all are, the request is at fault.
void Plan::check_points(const Installation& installation) const {
    const std::vector<Point> points = outline();
    const std::size_t tried = std::min(points.size(), most_tried);
    std::exception_ptr first_refusal;
    bool some_can_run = false;
    for (std::size_t index = 0; index < tried; ++index) {
        try {
            const RunConfig config =
                config_of(points[index * (points.size() - 1) / std::max<std::size_t>(tried - 1, 1)]);
            const RunPlan plan(config, installation);
            if (seeds <= 1 || depends_on_seed(config, plan.platform)) {
                return;
            }
            some_can_run = true;
        } catch (const InputError&) {
            first_refusal = first_refusal ? first_refusal : std::current_exception();
        }
    }
    if (!some_can_run) {
        std::rethrow_exception(first_refusal);
    }
    throw request.seeds->error(fmt::format("every seed would give the same, since {}", why_no_seed_matters));
}

std::size_t Plan::combinations() const {
    std::size_t count = 1;
    for (const Axis& axis : axes) {
        count *= axis.values.size();
    }
    return count;
}

std::vector<Value> Plan::combination(std::size_t index) const {
    std::vector<Value> values(axes.size());
    for (std::size_t axis = axes.size(); axis-- > 0; index /= axes[axis].values.size()) {
        values[axis] = axes[axis].values[index % axes[axis].values.size()];
    }
    return values;
}

std::vector<Point> Plan::points_at(const std::vector<Value>& values) const {
    std::vector<Point> points;
    for (std::uint32_t index = 0; index < std::max(seeds, 1U); ++index) {
        points.push_back({values, request.base.seed + index});
    }
    return points;
}

std::vector<Point> Plan::outline() const {
    std::vector<Point> points;
    for (std::size_t index = 0; index < combinations(); ++index) {
        std::vector<Value> values = combination(index);
        if (search) {
            values.push_back(search->value(0));
            points.push_back({values, request.base.seed});
            values.back() = search->value(search->ladder.top());
        }
        std::ranges::move(points_at(values), std::back_inserter(points));
    }
    return points;
}

std::size_t Plan::pieces() const {
    return combinations() * (search ? 1 : std::max(seeds, 1U));
}

std::vector<const Knob*> Plan::knobs() const {
    auto all = list_of(axes, [](const Axis& axis) { return &axis.knob; });
    if (search) {
        all.push_back(&search->knob);
    }
    return all;
}

std::vector<std::string> Plan::paths() const {
    return list_of(knobs(), &Knob::path);
}

Words Plan::common_words() const {
    Words all{(request.config.native().starts_with('-') ? "./" : "") + request.config.string()};
    all.insert(all.end(), request.common_options.begin(), request.common_options.end());
    return all;
}

Words Plan::options(const Point& point) const {
    Words all = request.common_options;
    for (std::size_t index = 0; index < point.values.size(); ++index) {
        std::ranges::move(knob(index).words(point.values[index]), std::back_inserter(all));
    }
    if (point.seed != request.base.seed) {
        all.insert(all.end(), {"--seed", std::to_string(point.seed)});
    }
    return all;
}

Words Plan::words(const Point& point, const std::optional<std::filesystem::path>& recording) const {
    Words all = options(point);
    all.insert(all.begin(), common_words().front());
    if (recording) {
        all.push_back("--workload=" + recording->string());
    }
    return all;
}

RunConfig Plan::config_of(const Point& point, const std::optional<std::filesystem::path>& recording) const {
    RunConfig config = request.base;
    SessionChanges changes;
    for (std::size_t index = 0; index < point.values.size(); ++index) {
        knob(index).turn(point.values[index], config, changes);
    }
    changes.apply_to(config.session);
    config.seed = point.seed;
    if (recording) {
        config.workload = *recording;
    }
    return config;
}

std::string Plan::key(const Point& point) const {
    Words all = options(point);
    for (const ReportPath& path : std::span(measures).subspan(standard_measures.size())) {
        all.push_back("--measure=" + path.text());
    }
    if (request.keeps_files) {
        all.emplace_back("--keep");
    }
    return command_line(all);
}

}  // namespace tracefab::sweep
