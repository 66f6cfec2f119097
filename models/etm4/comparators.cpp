#include "tracefab/etm4/comparators.hpp"

#include <bit>

namespace tracefab::etm4 {
namespace {

constexpr Field lowest_byte{0, 8};

Address comparator_address(const RegisterFile& registers, const Register& which) {
    const Register high{.offset = which.offset + which.bytes / 2};
    return Address{std::uint64_t{registers[high]} << 32U | registers[which]};
}

}  // namespace

Comparators::Comparators(const RegisterFile& registers, KernelLevel kernel)
    : kernel_(kernel), context_id_{registers[cidcvr0]}, vmid_{registers[vmidcvr0]} {
    for (unsigned number = 0; number < acvr.count; ++number) {
        addresses_[number] = comparator_address(registers, acvr[number]);
        attributes_[number] = registers[acatr[number]];
    }
    for (unsigned byte = 0; byte < sizeof(TaskId); ++byte) {
        context_id_.compared_bits |= lowest_byte[byte].when(!ignored_byte[byte].is_set(registers[cidcctlr0]));
        vmid_.compared_bits |= lowest_byte[byte].when(!ignored_byte[byte].is_set(registers[vmidcctlr0]));
    }
}

void Comparators::enter(const Context& context) {
    const bool is_in_vmid = kernel_ == KernelLevel::El2;
    context_matches_ = context_id_matches.when(context_id_.matches(is_in_vmid ? 0 : raw(context.id))) |
                       vmid_matches.when(vmid_.matches(is_in_vmid ? raw(context.id) : 0));
    armed_ = 0;
    for (unsigned number = 0; number < acvr.count; ++number) {
        if (allows(attributes_[number], context.privilege)) {
            // A range has the attributes of its first comparator.
            armed_ |= address_matches.of(1U << number) | range_matches.of(number % 2 == 0 ? 1U << number / 2 : 0);
        }
    }
}

bool Comparators::allows(std::uint32_t attributes, Privilege privilege) const {
    const Signals needed = context_id_matches.when(compare_context_id.is_set(attributes)) |
                           vmid_matches.when(compare_vmid.is_set(attributes));
    const Field not_kernel = kernel_ == KernelLevel::El2 ? compare_not_el2 : compare_not_el1;
    return !compare_data.is_set(attributes) && (context_matches_ & needed) == needed &&
           !(privilege == Privilege::User ? compare_not_el0 : not_kernel).is_set(attributes);
}

Signals Comparators::reaching(Signals wanted, Reach reach) const {
    Signals found = 0;
    for (Signals left = wanted & armed_; left != 0; left &= left - 1) {
        const auto bit = static_cast<unsigned>(std::countr_zero(left));
        const bool is_range = bit >= range_matches.low;
        const unsigned low = is_range ? 2 * (bit - range_matches.low) : bit - address_matches.low;
        if (addresses_[low] <= reach.down_to && reach.up_to <= addresses_[is_range ? low + 1 : low]) {
            found |= Field{bit}.mask();
        }
    }
    return found;
}

}  // namespace tracefab::etm4
