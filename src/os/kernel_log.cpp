#include "os/kernel_log.hpp"

#include <fmt/core.h>

namespace tracefab::os {

void KernelLog::print(Time time, std::string_view device, std::string_view message) {
    const std::uint64_t second = seconds(1).count();
    file_.write(fmt::format("[{:5}.{:06}] coresight {}: {}\n", time.count() / second,
                            time.count() % second / microseconds(1).count(), device, message));
}

void KernelLog::debug(Time time, std::string_view device, std::string_view message) {
    if (with_debug_) {
        print(time, device, message);
    }
}

}  // namespace tracefab::os
