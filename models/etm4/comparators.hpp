#pragma once

#include <array>
#include <cstdint>

#include "tracefab/etm4/signals.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::etm4 {

/// The address, context ID and VMID comparators. A task's ID is the one or the other, by the kernel's level.
class Comparators {
public:
    Comparators() = default;
    Comparators(const RegisterFile& registers, KernelLevel kernel);

    void enter(const Context& context);
    /// Those of the context ID and the VMID that match it.
    Signals context_matches() const { return context_matches_; }
    /// The address comparators and ranges whose attributes let them match in it.
    Signals armed() const { return armed_; }

    /// Those of `wanted` that match some address from `first` to `last`, and those that match all of them.
    Signals match_any(Signals wanted, Address first, Address last) const {
        return reaching(wanted, {.down_to = last, .up_to = first});
    }
    Signals match_all(Signals wanted, Address first, Address last) const {
        return reaching(wanted, {.down_to = first, .up_to = last});
    }
    Signals match(Signals wanted, Address address) const { return match_all(wanted, address, address); }

private:
    struct IdComparator {
        std::uint32_t value = 0;
        std::uint32_t compared_bits = 0;

        bool matches(std::uint32_t id) const { return ((id ^ value) & compared_bits) == 0; }
    };
    struct Reach {
        Address down_to;
        Address up_to;
    };

    /// Those of `wanted` that reach both down to one address and up to another.
    Signals reaching(Signals wanted, Reach reach) const;
    bool allows(std::uint32_t attributes, Privilege privilege) const;

    std::array<Address, acvr.count> addresses_{};
    std::array<std::uint32_t, acvr.count> attributes_{};
    KernelLevel kernel_ = KernelLevel::El1;
    IdComparator context_id_;
    IdComparator vmid_;
    Signals context_matches_ = 0;
    Signals armed_ = 0;
};

}  // namespace tracefab::etm4
