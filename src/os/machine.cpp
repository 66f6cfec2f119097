#include "os/machine.hpp"

#include <string>

namespace tracefab::os {

Machine::Machine(Platform& platform, const PlatformDescription& description, Ledger& ledger,
                 const DriverParams& driver_params, const OsParams& os_params, const std::filesystem::path& log_file)
    : firmware(description),
      driver(driver_params),
      os(os_params),
      memory(platform.memory(), ledger, os.page_size),
      log(log_file, driver.dynamic_debug),
      hangs("tracefab:hangs", platform, os.hang_patience),
      poller("tracefab:poller", platform, hangs, records),
      tables(log_file.parent_path() / TableLog::file_name) {
    for (Cpu* cpu : platform.cpus()) {
        // No component's name has a colon, so this one is free.
        const std::string name = std::string(cpu->name()) + ":software";
        processors.emplace_back(name.c_str(), static_cast<CpuId>(processors.size()), *cpu, platform.apb());
    }
}

}  // namespace tracefab::os
