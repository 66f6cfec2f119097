// What the resource selectors of an ETM choose from, and the events that they make of it.
#pragma once

#include <array>
#include <cstdint>

#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/etm4/etm4_registers.hpp"

namespace tracefab::etm4 {

/// One bit for each resource that is active. Core comparators never are.
using Signals = std::uint32_t;

inline constexpr Field counters_at_zero{0, cntvr.count};
inline constexpr Field states_entered{4, seqevr.count + 1};
inline constexpr Field single_shot_fires{8};
inline constexpr Field context_id_matches{9};
inline constexpr Field vmid_matches{10};
inline constexpr Field external_inputs{11, 4};
inline constexpr Field address_matches{16, acvr.count};
inline constexpr Field range_matches{24, acvr.count / 2};

/// An event selector with the one or two resource selectors that it names. By default it is never true.
class Event {
public:
    Event() = default;
    Event(const RegisterFile& registers, std::uint32_t selector);

    bool holds(Signals active) const { return (terms_[0].holds(active) && terms_[1].holds(active)) != inverted_; }
    bool is_never_true() const { return inputs() == 0 && !holds(0); }
    /// The signals that it depends on.
    Signals inputs() const { return terms_[0].any_of | terms_[1].any_of; }

private:
    struct Term {
        Signals any_of = 0;
        bool inverted = false;

        bool holds(Signals active) const { return ((active & any_of) != 0) != inverted; }
    };

    static Term term_of(const RegisterFile& registers, unsigned resource);

    std::array<Term, 2> terms_{};
    bool inverted_ = false;
};

}  // namespace tracefab::etm4
