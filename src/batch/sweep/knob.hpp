#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "batch/sweep/results.hpp"
#include "platform/description/description.hpp"
#include "run/run_config.hpp"

namespace tracefab::sweep {

struct SessionOption;

inline constexpr std::string_view platform_path = "platform";

/// Those of a sweep that load: one, unless the platform is varied.
using Platforms = std::span<const PlatformDescription>;

/// What a sweep can turn: anything that --set can, an option of the session, or the platform.
class Knob {
public:
    /// Throws InputError if none of the platforms has the path. The software's are checked with the first point.
    Knob(std::string path, const Place& place, const RunConfig& config, Platforms platforms);

    const std::string& path() const { return path_; }
    const Place& place() const { return place_; }
    bool is_platform() const { return path_ == platform_path; }
    /// The parameters that it changes on any of the platforms, by paths without wildcards.
    const std::set<std::string>& targets() const { return targets_; }
    /// Whether it reaches them through a named value, which a setting of the parameter itself overrules.
    bool is_named_value() const { return is_named_value_; }
    /// The words of `tracefab run` that give it this value.
    std::vector<std::string> words(const Value& value) const;
    /// Does what those words do.
    void turn(const Value& value, RunConfig& config, SessionChanges& session) const;
    /// Throws InputError if it is not allowed.
    Value read(const Json& text) const;

    /// That of Value::number, such as "bytes"; empty if it has none.
    std::string_view unit() const;

    /// What all its targets allow. Null if its values are names, or are of several kinds. The functions below are only
    /// for numbers.
    const ParameterInfo* rules() const { return info_ ? &*info_ : nullptr; }
    /// In its unit, whether or not it is allowed.
    std::uint64_t amount(const Json& text) const;
    /// Throws InputError at `place` if it is not allowed.
    Value value(std::uint64_t amount, const Place& place) const;
    /// Such as 1, 1 KiB and 1 MiB.
    std::vector<std::uint64_t> round_amounts() const;
    /// The smallest difference that is worth a search.
    std::uint64_t resolution() const;

private:
    void look_up(const Setting& setting, Platforms platforms);

    std::string path_;
    Place place_;
    const SessionOption* option_ = nullptr;  ///< Unless it is for --set.
    std::set<std::string> targets_;
    std::optional<ParameterInfo> info_;
    std::uint64_t page_size_ = 0;
    bool is_frequency_ = false;
    bool is_named_value_ = false;
};

}  // namespace tracefab::sweep
