#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "batch/sweep/results.hpp"
#include "platform/description/description.hpp"
#include "run/run_config.hpp"

namespace tracefab::sweep {

struct SessionOption;

/// What a sweep can turn: anything that --set can, or an option of the session.
class Knob {
public:
    /// A path that names nothing is refused later, with the first point that is planned.
    Knob(std::string path, const Place& place, const RunConfig& config, const PlatformDescription& platform);

    const std::string& path() const { return path_; }
    /// The words of `tracefab run` that give it this value.
    std::vector<std::string> words(const Value& value) const;
    /// Does what those words do.
    void turn(const Value& value, Settings& settings, SessionChanges& session) const;
    /// Throws InputError if it is not allowed.
    Value read(const Json& text) const;

    /// Null if its values are names. The functions below are only for numbers.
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
    void look_up(const Setting& setting, const PlatformDescription& platform);

    std::string path_;
    const SessionOption* option_ = nullptr;  ///< Unless it is for --set.
    std::optional<ParameterInfo> info_;
    std::uint64_t page_size_ = 0;
    bool is_frequency_ = false;
};

}  // namespace tracefab::sweep
