#include "report/probes/register_log.hpp"

#include <fmt/core.h>

namespace tracefab {

RegisterLog::RegisterLog(const std::filesystem::path& path, const Platform& platform) : file_(path) {
    file_.write("time_ns,cpu,component,register,access,value\n");
    // Names of components are plain identifiers, so no field needs quoting.
    platform.observe_registers([this](const RegisterAccess& access) {
        file_.write(fmt::format("{},{},{},{},{},{:#010x}\n", whole_nanoseconds(access.time), access.initiator,
                                access.component, access.name, access.is_write ? "write" : "read", access.value));
    });
}

}  // namespace tracefab
