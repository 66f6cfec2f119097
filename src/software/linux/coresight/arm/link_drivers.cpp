#include "software/linux/coresight/arm/link_drivers.hpp"

#include <fmt/core.h>

namespace tracefab::os {
namespace {

constexpr std::uint32_t hold_eight_transfers = 7;
constexpr std::uint32_t output_closed = replicator::drop_all_ids.mask();
constexpr std::array<std::uint32_t, replicator::outputs> both_closed{output_closed, output_closed};

}  // namespace

void FunnelDriver::probe(Processor& cpu) {
    identify(cpu);
    clear_stale_claim_locked(cpu);
}

bool FunnelDriver::enable_link(Processor& cpu, unsigned input, unsigned /*output*/) {
    if (users_.at(input) == 0 && !open_input(cpu, input)) {
        return false;
    }
    ++users_[input];
    return true;
}

bool FunnelDriver::open_input(Processor& cpu, unsigned input) {
    unlock(cpu);
    const std::uint32_t control = read(cpu, funnel::functl);
    const bool ours = funnel::input_enables.is_set(control) || claim(cpu);
    if (ours) {
        write(cpu, funnel::functl,
              funnel::hold_time.replace(control, hold_eight_transfers) | funnel::input_enable[input].mask());
        write(cpu, funnel::prictl, 0);
    }
    lock(cpu);
    if (ours) {
        debug(cpu, fmt::format("FUNNEL inport {} enabled", input));
    }
    return ours;
}

void FunnelDriver::disable_link(Processor& cpu, unsigned input, unsigned /*output*/) {
    if (--users_.at(input) != 0) {
        return;
    }
    unlock(cpu);
    const std::uint32_t control = funnel::input_enable[input].replace(read(cpu, funnel::functl), 0);
    write(cpu, funnel::functl, control);
    if (!funnel::input_enables.is_set(control)) {
        disclaim(cpu);
    }
    lock(cpu);
    debug(cpu, fmt::format("FUNNEL inport {} disabled", input));
}

void ReplicatorDriver::probe(Processor& cpu) {
    identify(cpu);
    clear_stale_claim_locked(cpu);
    unlock(cpu);
    if (claim(cpu)) {
        write_filters(cpu, both_closed);
        disclaim(cpu);
    }
    lock(cpu);
}

bool ReplicatorDriver::enable_link(Processor& cpu, unsigned /*input*/, unsigned output) {
    if (users_.at(output) == 0 && !open_output(cpu, output)) {
        return false;
    }
    ++users_[output];
    return true;
}

bool ReplicatorDriver::open_output(Processor& cpu, unsigned output) {
    unlock(cpu);
    Filters filters = read_filters(cpu);
    if (filters == Filters{} && description().parameter("loses_context") != 0) {
        filters = both_closed;
    }
    const bool ours = filters != both_closed || claim(cpu);
    if (ours) {
        filters[output] = 0;
        write_filters(cpu, filters);
    }
    lock(cpu);
    if (ours) {
        debug(cpu, "REPLICATOR enabled");
    }
    return ours;
}

void ReplicatorDriver::disable_link(Processor& cpu, unsigned /*input*/, unsigned output) {
    if (--users_.at(output) != 0) {
        return;
    }
    unlock(cpu);
    write(cpu, replicator::idfilter[output], output_closed);
    if (read_filters(cpu) == both_closed) {
        disclaim(cpu);
    }
    lock(cpu);
    debug(cpu, "REPLICATOR disabled");
}

ReplicatorDriver::Filters ReplicatorDriver::read_filters(Processor& cpu) const {
    return {read(cpu, replicator::idfilter[0]), read(cpu, replicator::idfilter[1])};
}

void ReplicatorDriver::write_filters(Processor& cpu, const Filters& filters) const {
    for (unsigned output = 0; output < filters.size(); ++output) {
        write(cpu, replicator::idfilter[output], filters[output]);
    }
}

}  // namespace tracefab::os
