#include "software/hardware.hpp"

#include "tracefab/base/reporting.hpp"

namespace tracefab {

Hardware::Hardware(const PlatformDescription& description, const os::DriverParams& driver, const os::OsParams& kernel,
                   const SchedulerParams& pace, const std::filesystem::path& log_file)
    : scheduler("tracefab:scheduler", pace),
      platform(description, scheduler, ledger),
      machine(platform, description, ledger, driver, kernel, log_file) {
    platform.set_kernel_level(kernel.vhe ? KernelLevel::El2 : KernelLevel::El1);
    // The report says all that they would.
    reporting::set_actions(sc_core::SC_DO_NOTHING);
}

void Hardware::run() {
    scheduler.fence(Time::never());
    sc_core::sc_start();
    rethrow_failure();
    scheduler.settle();
}

void Hardware::run_until(Time time) {
    if (time > scheduler.kernel_time()) {
        scheduler.fence(time - Time{1});
        sc_core::sc_start(scheduler.to_kernel(time - scheduler.kernel_time()));
        rethrow_failure();
    }
}

void Hardware::rethrow_failure() const {
    for (const Processor& processor : machine.processors) {
        if (processor.failure()) {
            std::rethrow_exception(processor.failure());
        }
    }
}

}  // namespace tracefab
