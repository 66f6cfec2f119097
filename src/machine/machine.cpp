#include "machine/machine.hpp"

#include <string>

#include "platform/description/core_units.hpp"
#include "tracefab/base/tracer.hpp"

namespace tracefab {

Machine::Machine(Platform& platform, const PlatformDescription& description, Ledger& ledger,
                 const MachineParams& machine_params, const std::filesystem::path& log_file)
    : firmware(description),
      params(machine_params),
      memory(platform.memory(), ledger, params.page_size),
      images(has_ete(description)),
      log(log_file, params.logs_debug),
      console(params.console_baud),
      hangs("tracefab:hangs", platform, params.hang_patience),
      poller("tracefab:poller", platform, hangs, records),
      tables(log_file.parent_path() / TableLog::file_name),
      timers("tracefab:timers", platform.apb().scheduler()),
      power(platform.power()),
      schedule("tracefab:schedule", platform, timers) {
    for (Cpu* cpu : platform.cpus()) {
        // No component's name has a colon, so this one is free.
        const std::string name = std::string(cpu->name()) + ":software";
        processors.emplace_back(name.c_str(), static_cast<CpuId>(processors.size()), *cpu, platform.apb(),
                                records.costs);
    }
    memory.before_delivery = [&platform] {
        for (CpuId cpu{}; raw(cpu) < platform.cpus().size(); cpu = CpuId{raw(cpu) + 1}) {
            if (const TraceEncoder* encoder = platform.encoder(cpu)) {
                // Asking for the count ends a plan.
                encoder->traced_instructions();
            }
        }
    };
}

void Machine::print(Processor& cpu, std::string_view device, std::string_view message) {
    if (const Time sent = console.send(cpu.now(), log.print(cpu.now(), device, message)); sent > cpu.now()) {
        cpu.delay(sent - cpu.now());
    }
}

}  // namespace tracefab
