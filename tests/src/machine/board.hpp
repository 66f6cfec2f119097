// A shipped platform with a machine on it, whose CPUs run what a test gives them.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "catalogue/component_types.hpp"
#include "machine/machine.hpp"
#include "models/support/bench.hpp"
#include "platform/description/load.hpp"
#include "support/host.hpp"

namespace tracefab::test {

inline PlatformDescription shipped_platform(const std::string& name, const std::vector<std::string>& settings = {}) {
    Settings parsed;
    for (const std::string& setting : settings) {
        parsed.push_back(parse_setting(setting));
    }
    return load_platform(source_dir() / "platforms" / (name + ".json"), shipped_types(), parsed);
}

template <class SomeMachine>
struct BoardWith : Bench {
    template <class... Params>
    explicit BoardWith(const PlatformDescription& description, const Params&... params)
        : platform(description, scheduler, ledger),
          machine(platform, platform.description(), ledger, params..., folder / "dmesg.txt") {}

    /// Simulates until software pauses, and rethrows what it threw.
    void simulate() {
        scheduler.fence(Time::never());
        sc_core::sc_start(scheduler.to_kernel(seconds(10)), sc_core::SC_EXIT_ON_STARVATION);
        for (const Processor& cpu : machine.processors) {
            if (cpu.failure()) {
                std::rethrow_exception(cpu.failure());
            }
        }
    }

    /// Runs the first work on CPU 0, the second on CPU 1 and so on, until all have returned.
    void run(const std::vector<Processor::Work>& works) {
        std::size_t running = works.size();
        for (std::size_t number = 0; number < works.size(); ++number) {
            machine.processors.at(number).post([&, number](Processor& cpu) {
                works[number](cpu);
                if (--running == 0) {
                    sc_core::sc_pause();
                }
            });
        }
        simulate();
        if (running != 0) {
            throw std::runtime_error("the software is still waiting");
        }
    }

    /// Ends the log.
    std::string dmesg() {
        machine.log.close();
        return read_file(folder / "dmesg.txt");
    }

    ScratchDir folder;
    Ledger ledger;
    Platform platform;
    SomeMachine machine;
};

/// Juno, with a console of 1 ms a character.
struct Board : BoardWith<Machine> {
    Board()
        : BoardWith(shipped_platform("juno"),
                    MachineParams{.page_size = 4096, .hang_patience = milliseconds(10), .console_baud = 10'000}) {}
};

}  // namespace tracefab::test
