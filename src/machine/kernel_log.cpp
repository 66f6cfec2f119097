#include "machine/kernel_log.hpp"

#include <fmt/core.h>

namespace tracefab {

std::size_t KernelLog::write_line(Time time, std::string_view text) {
    const std::uint64_t second = seconds(1).count();
    const std::string line =
        fmt::format("[{:5}.{:06}] {}\n", time.count() / second, time.count() % second / microseconds(1).count(), text);
    file_.write(line);
    return line.size();
}

std::size_t KernelLog::print(Time time, std::string_view device, std::string_view message) {
    return write_line(time, fmt::format("coresight {}: {}", device, message));
}

void KernelLog::warn(Time time, CpuId cpu, std::string_view function) {
    write_line(time, fmt::format("WARNING: CPU: {} at {}", raw(cpu), function));
}

void KernelLog::debug(Time time, std::string_view device, std::string_view message) {
    if (with_debug_) {
        print(time, device, message);
    }
}

}  // namespace tracefab
