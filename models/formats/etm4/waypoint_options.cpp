#include "tracefab/formats/etm4/waypoint_options.hpp"

#include <algorithm>
#include <utility>

namespace tracefab::etm4 {
namespace {

namespace header {
constexpr std::uint8_t commit = 0x2D;
constexpr std::uint8_t cancel = 0x2E;
constexpr std::uint8_t cancel_and_mispredict = 0x2F;
constexpr std::uint8_t mispredict = 0x30;
constexpr std::uint8_t cancel_one = 0x34;
constexpr std::uint8_t cancel_few = 0x38;
}  // namespace header

constexpr Field few_cancelled{1, 2};
constexpr std::uint32_t least_of_few = 2;
constexpr std::uint32_t most_of_few = 5;

// All of these are assumed.
constexpr std::uint32_t least_replaced_atoms = 2;
constexpr std::uint32_t most_held_atoms = 32;
constexpr std::uint32_t longest_wrong_path = 7;
constexpr std::uint32_t waypoints_for_a_wrong_path = 12;
constexpr std::uint32_t waypoints_for_a_commit = 8;

/// The shortest packet that cancels so many elements, and then inverts the newest atom.
std::uint8_t* put_mispredict(std::uint8_t* next, std::uint32_t cancelled) {
    if (cancelled > most_of_few) {
        *next = header::cancel_and_mispredict;
        return put_varint(next + 1, cancelled);
    }
    if (cancelled >= least_of_few) {
        *next = static_cast<std::uint8_t>(header::cancel_few | few_cancelled.of(cancelled - least_of_few));
    } else {
        *next = cancelled != 0 ? header::cancel_one : header::mispredict;
    }
    return next + 1;
}

}  // namespace

std::uint8_t* WaypointOptions::waypoint(Compressor& packets, std::uint8_t* next, const Block& block) {
    if (!std::exchange(needs_atom_, false) && settings_.source_addresses) {
        if (!block.taken && held_ < most_held_atoms) {
            ++held_;
            return next;
        }
        if (block.taken && held_ >= least_replaced_atoms) {
            held_ = 0;
            add_elements(1);
            return commit_some(packets, packets.source_address(next, block.address_of(block.count - 1)));
        }
    }
    next = release(packets, next);
    const bool goes_astray = settings_.speculation_depth != 0 && draw(waypoints_for_a_wrong_path) == 0;
    return commit_some(packets, goes_astray ? speculate(packets, next, block) : atom(packets, next, block.taken));
}

std::uint8_t* WaypointOptions::release(Compressor& packets, std::uint8_t* next) {
    for (; held_ != 0; --held_) {
        next = atom(packets, next, false);
    }
    return next;
}

std::uint8_t* WaypointOptions::resolve(Compressor& packets, std::uint8_t* next) {
    next = release(packets, next);
    return commit(packets, next, uncommitted_);
}

std::uint8_t* WaypointOptions::atom(Compressor& packets, std::uint8_t* next, bool taken) {
    add_elements(1);
    return packets.atom(next, taken);
}

std::uint8_t* WaypointOptions::speculate(Compressor& packets, std::uint8_t* next, const Block& block) {
    // The branch's own atom must still be open after the others.
    const std::uint32_t cancelled = draw(std::min(longest_wrong_path + 1, settings_.speculation_depth));
    const bool mispredicts = block.branch == BranchKind::Conditional;
    next = atom(packets, next, block.taken != mispredicts);
    for (std::uint32_t made = 0; made < cancelled; ++made) {
        next = atom(packets, next, draw(2) != 0);
    }
    uncommitted_ -= cancelled;
    if (mispredicts) {
        return put_mispredict(packets.end_atoms(next), cancelled);
    }
    if (cancelled != 0) {
        next = packets.end_atoms(next);
        *next = header::cancel;
        next = put_varint(next + 1, cancelled);
    }
    return next;
}

std::uint8_t* WaypointOptions::commit_some(Compressor& packets, std::uint8_t* next) {
    const bool is_due = uncommitted_ != 0 && draw(waypoints_for_a_commit) == 0;
    return is_due ? commit(packets, next, 1 + draw(uncommitted_)) : next;
}

std::uint8_t* WaypointOptions::commit(Compressor& packets, std::uint8_t* next, std::uint32_t count) {
    if (count == 0) {
        return next;
    }
    uncommitted_ -= count;
    next = packets.end_atoms(next);
    *next = header::commit;
    return put_varint(next + 1, count);
}

// A decoder commits by itself whatever exceeds the depth.
void WaypointOptions::add_elements(std::uint32_t count) {
    uncommitted_ = std::min(uncommitted_ + count, settings_.speculation_depth);
}

// Every plan copies the generator, so this has one word of state, unlike the library's engines of any quality.
std::uint32_t WaypointOptions::draw(std::uint32_t bound) {
    constexpr std::uint64_t multiplier = 6'364'136'223'846'793'005;
    random_ = random_ * multiplier + 1;
    return static_cast<std::uint32_t>((random_ >> 32U) * bound >> 32U);
}

}  // namespace tracefab::etm4
