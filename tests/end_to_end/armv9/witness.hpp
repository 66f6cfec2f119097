#pragma once

#include "host/lists.hpp"
#include "support/judges.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {

/// What QEMU's log shows of the program with authenticated branches, waits and vectors.
inline const Addresses& stepped_features() {
    static const Addresses addresses =
        list_of(single_step({workload("armv9/features")}), [](Address address) { return raw(address); });
    return addresses;
}

/// Options that give that parameter of each of four units, such as "ete", the value.
inline std::string set_for_each(const std::string& unit, const std::string& setting) {
    std::string options;
    for (const char* cpu : {"0.", "1.", "2.", "3."}) {
        options.append(" --set ").append(unit).append(cpu).append(setting);
    }
    return options;
}

}  // namespace tracefab::test
