#pragma once

#include <filesystem>
#include <string_view>

#include "files/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::os {

/// The messages of the CoreSight drivers, written to a file as dmesg prints them.
class KernelLog {
public:
    KernelLog(const std::filesystem::path& path, bool with_debug) : file_(path), with_debug_(with_debug) {}

    void print(Time time, std::string_view device, std::string_view message);
    void debug(Time time, std::string_view device, std::string_view message);
    void close() { file_.close(); }

private:
    FileWriter file_;
    bool with_debug_;
};

}  // namespace tracefab::os
