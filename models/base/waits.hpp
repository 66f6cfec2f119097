// What components wait for, and whether it can ever come.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <systemc>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab {

class ClockDomain;

/// One thing that a component, or one of its ports, has to do. A component can be stuck in one and free in another.
struct Duty {
    const sc_core::sc_object* place = nullptr;
    std::string_view name;  ///< A verb phrase, such as "take trace".

    bool operator==(const Duty&) const = default;
};

/// What holds a duty up.
struct Cause {
    enum class Kind : std::uint8_t {
        Duties,   ///< Any one of `duties` would do.
        Delay,    ///< It ends by itself.
        Outside,  ///< Software, or a module that is not ours.
        Nothing,  ///< It will never end.
    };

    Kind kind = Kind::Duties;
    std::vector<Duty> duties;
    std::string reason;  ///< A clause, such as "its port is busy". Before duties it is optional, and ends in "and ".
    Time since;
    bool is_switched_off = false;  ///< It ends after all, if someone switches a part or a clock on again.

    static Cause awaiting(const Duty& duty, Time since) { return {.duties = {duty}, .since = since}; }
    static Cause because(Kind kind, std::string reason, Time since) { return {kind, {}, std::move(reason), since}; }
    static Cause switched_off(std::string reason, Time since) {
        return {Kind::Nothing, {}, std::move(reason), since, true};
    }
    /// The clock must be stopped.
    static Cause for_want_of(const ClockDomain& clock);
};

/// A duty with several waits needs all of them to end. One with none is taken to be under way.
struct Wait {
    Duty duty;
    Cause cause;
};

/// Adds the wait, if there is a cause.
inline void add_wait(std::vector<Wait>& waits, const Duty& duty, const std::optional<Cause>& cause) {
    if (cause) {
        waits.push_back({duty, *cause});
    }
}

/// A wait that will never end.
struct StuckWait : Wait {
    bool is_root = false;  ///< In a cycle, or a dead end; the others only queue behind these.
};

/// The waits from which every way forward ends in a cycle or a dead end: the roots first, then by distance from them.
std::vector<StuckWait> find_stuck(std::span<const Wait> waits);

/// Follows the waits of `component` to one that is for no other duty, if there is any.
std::optional<Wait> find_holdup(std::span<const Wait> waits, const sc_core::sc_object& component);

/// The module that a duty belongs to.
const sc_core::sc_object& owner_of(const Duty& duty);
/// Such as "tmc_etf0 cannot send trace: it waits for replicator0 to take trace".
std::string describe(const Wait& wait);

}  // namespace tracefab
