#pragma once

#include <filesystem>
#include <string_view>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// The messages of the CoreSight drivers, written to a file as dmesg prints them.
class KernelLog {
public:
    KernelLog(const std::filesystem::path& path, bool with_debug) : file_(path), with_debug_(with_debug) {}

    /// Returns the length of the line.
    std::size_t print(Time time, std::string_view device, std::string_view message);
    /// The same for a line that is of no device.
    std::size_t write_line(Time time, std::string_view text);
    void debug(Time time, std::string_view device, std::string_view message);
    /// The first line of a WARN_ON.
    void warn(Time time, CpuId cpu, std::string_view function);
    void close() { file_.close(); }

private:
    FileWriter file_;
    bool with_debug_;
};

}  // namespace tracefab
