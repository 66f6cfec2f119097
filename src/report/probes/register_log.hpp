#pragma once

#include <filesystem>

#include "host/binary_file.hpp"
#include "platform/platform.hpp"

namespace tracefab {

/// Writes each access to a register as a row of CSV.
class RegisterLog {
public:
    RegisterLog(const std::filesystem::path& path, const Platform& platform);
    RegisterLog(const RegisterLog&) = delete;
    RegisterLog& operator=(const RegisterLog&) = delete;

    void close() { file_.close(); }

private:
    FileWriter file_;
};

}  // namespace tracefab
