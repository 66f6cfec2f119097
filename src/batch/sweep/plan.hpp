#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "batch/sweep/axis.hpp"
#include "catalogue/installation.hpp"
#include "expect/report_path.hpp"

namespace tracefab::sweep {

using Words = std::vector<std::string>;

struct Request {
    std::filesystem::path config;
    Words common_options;  ///< Of `tracefab run`, for every point.
    RunConfig base;        ///< What that makes of the config and those options.
    std::vector<Json> vary;
    std::optional<Json> find;
    std::optional<Json> seeds;
    std::vector<Json> measures;
    bool keeps_files = false;
};

struct Point {
    std::vector<Value> values;  ///< For the axes, and then for the search.
    std::uint32_t seed = 0;
};

/// A request, checked before anything runs or is written.
class Plan {
public:
    /// Throws InputError.
    Plan(Request asked, const Installation& installation);

    /// The ways to choose a value on each axis.
    std::size_t combinations() const;
    std::vector<Value> combination(std::size_t index) const;
    /// A point for each seed.
    std::vector<Point> points_at(const std::vector<Value>& values) const;
    /// Each point, or for a search those at both its ends.
    std::vector<Point> outline() const;
    /// How many pieces the work can be shared out in: points, or whole searches.
    std::size_t pieces() const;
    std::size_t most_runs() const { return most_runs_; }

    /// Those of the axes, then that of the search.
    std::vector<const Knob*> knobs() const;
    std::vector<std::string> paths() const;
    /// The config, and the options that every point has.
    Words common_words() const;
    /// The words of `tracefab run` after the config.
    Words options(const Point& point) const;
    /// The config, and then those options. `recording` takes the place of its program.
    Words words(const Point& point, const std::optional<std::filesystem::path>& recording = {}) const;
    /// What `tracefab run` makes of those words.
    RunConfig config_of(const Point& point, const std::optional<std::filesystem::path>& recording = {}) const;
    /// Tells a point from every other of the same inputs, also in other sweeps.
    std::string key(const Point& point) const;

    Request request;
    std::string program;                         ///< As the commands that repeat a point call it.
    std::vector<RunConfig> bases;                ///< The request's, on each platform.
    std::vector<PlatformDescription> platforms;  ///< Those of them that load; at least one.
    std::vector<Axis> axes;
    std::optional<SearchAxis> search;
    std::uint32_t seeds = 0;  ///< Zero without --seeds.
    std::vector<ReportPath> measures;
    Words warnings;

private:
    const Knob& knob(std::size_t index) const { return index < axes.size() ? axes[index].knob : search->knob; }
    /// The paths of the clocks that the knobs set, and on which nothing runs at any point.
    std::set<std::string> unused_clocks(const Installation& installation) const;
    void read_measures();
    void check_size();
    void check_points(const Installation& installation) const;

    std::size_t most_runs_ = 0;
};

}  // namespace tracefab::sweep
