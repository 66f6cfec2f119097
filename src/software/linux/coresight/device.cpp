#include "software/linux/coresight/device.hpp"

#include "tracefab/base/management.hpp"

namespace tracefab::os {

std::uint32_t Device::read(Processor& cpu, const Register& which) const {
    return static_cast<std::uint32_t>(description_.base
                                          ? cpu.read(*description_.base + which.offset, sizeof(std::uint32_t))
                                          : read_whole(cpu, which));
}

void Device::write(Processor& cpu, const Register& which, std::uint64_t value) const {
    cpu.write(description_, which, value);
}

std::uint64_t Device::read_pair(Processor& cpu, const Register& low, const Register& high) const {
    const std::uint64_t low_word = read(cpu, low);
    return std::uint64_t{read(cpu, high)} << 32U | low_word;
}

void Device::write_pair(Processor& cpu, const Register& low, const Register& high, std::uint64_t value) const {
    write(cpu, low, static_cast<std::uint32_t>(value));
    write(cpu, high, value >> 32U);
}

void Device::unlock(Processor& cpu) const {
    if (description_.base) {
        write(cpu, management::lar, management::unlock_key);
    }
}

void Device::lock(Processor& cpu) const {
    if (description_.base) {
        write(cpu, management::lar, 0);
    }
}

bool Device::claim(Processor& cpu) const {
    using namespace management;
    const std::uint32_t both_tags = mask_of(claim_external, claim_self_hosted);
    if ((read(cpu, claimclr) & both_tags) != 0) {
        return false;
    }
    write(cpu, claimset, claim_self_hosted.mask());
    if ((read(cpu, claimclr) & both_tags) == claim_self_hosted.mask()) {
        return true;
    }
    write(cpu, claimclr, claim_self_hosted.mask());
    return false;
}

void Device::disclaim(Processor& cpu) const {
    if (management::claim_self_hosted.is_set(read(cpu, management::claimclr))) {
        write(cpu, management::claimclr, management::claim_self_hosted.mask());
    } else {
        machine_.log.warn(cpu.now(), cpu.id(), "coresight_disclaim_device_unlocked");
    }
}

bool Device::claim_locked(Processor& cpu) const {
    unlock(cpu);
    const bool claimed = claim(cpu);
    lock(cpu);
    return claimed;
}

void Device::disclaim_locked(Processor& cpu) const {
    unlock(cpu);
    disclaim(cpu);
    lock(cpu);
}

void Device::clear_stale_claim(Processor& cpu) const {
    if (clears_stale_claims()) {
        write(cpu, management::claimclr, management::claim_self_hosted.mask());
    }
}

void Device::clear_stale_claim_locked(Processor& cpu) const {
    if (clears_stale_claims()) {
        unlock(cpu);
        clear_stale_claim(cpu);
        lock(cpu);
    }
}

std::uint32_t Device::identify(Processor& cpu) const {
    using namespace management;
    std::uint32_t peripheral = 0;
    for (unsigned number = 0; number < pidr.count; ++number) {
        peripheral |= id_byte[number].of(read(cpu, pidr[number]));
    }
    for (unsigned number = 0; number < cidr.count; ++number) {
        read(cpu, cidr[number]);
    }
    read(cpu, devarch);
    read(cpu, devtype);
    return part_number.get(peripheral);
}

bool Device::wait_for(Processor& cpu, const Awaited& condition) const {
    const bool met = machine_.poller.wait_for(cpu, description_,
                                              {.name = condition.name,
                                               .offset = condition.where.offset,
                                               .mask = condition.bit.mask(),
                                               .value = condition.bit.when(condition.set),
                                               .count = machine_.driver.poll_count,
                                               .delay = machine_.driver.poll_delay});
    if (!met && !condition.complaint.empty()) {
        print(cpu, "timeout while waiting for " + std::string(condition.complaint));
    }
    return met;
}

}  // namespace tracefab::os
