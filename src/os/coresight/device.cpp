#include "os/coresight/device.hpp"

#include "tracefab/base/management.hpp"

namespace tracefab::os {

std::uint32_t Device::read(Processor& cpu, const Register& which) const {
    return static_cast<std::uint32_t>(cpu.read(*description_.base + which.offset, sizeof(std::uint32_t)));
}

void Device::write(Processor& cpu, const Register& which, std::uint64_t value) const {
    cpu.write(*description_.base + which.offset, which.bytes, value);
}

void Device::unlock(Processor& cpu) const {
    write(cpu, management::lar, management::unlock_key);
}

void Device::lock(Processor& cpu) const {
    write(cpu, management::lar, 0);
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

void Device::identify(Processor& cpu) const {
    for (const Register& ids : {management::pidr, management::cidr}) {
        for (unsigned number = 0; number < ids.count; ++number) {
            read(cpu, ids[number]);
        }
    }
    read(cpu, management::devarch);
    read(cpu, management::devtype);
}

bool Device::wait_for(Processor& cpu, const Awaited& condition) const {
    const DriverParams& driver = machine_.driver;
    const Time start = cpu.now();
    bool met = false;
    std::uint64_t polls = 0;
    while (!met && polls < driver.poll_count) {
        if (polls++ != 0) {
            cpu.delay(driver.poll_delay);
        }
        met = condition.bit.is_set(read(cpu, condition.where)) == condition.set;
    }
    // The budget is what all the polls would have taken at the pace of these.
    const Time length = cpu.now() - start;
    const Time read_time{(length - driver.poll_delay * (polls - 1)).count() / polls};
    const Time budget = length + (driver.poll_delay + read_time) * (driver.poll_count - polls);
    machine_.records.add_wait(name(), condition.name, length, budget, !met);
    if (!met && !condition.complaint.empty()) {
        print(cpu, "timeout while waiting for " + std::string(condition.complaint));
    }
    return met;
}

}  // namespace tracefab::os
