#pragma once

#include <filesystem>

#include "host/binary_file.hpp"
#include "tracefab/system/apb_bus.hpp"

namespace tracefab {

/// Writes each access on a bus as a row of CSV.
class RegisterLog {
public:
    RegisterLog(const std::filesystem::path& path, ApbBus& bus);
    RegisterLog(const RegisterLog&) = delete;
    RegisterLog& operator=(const RegisterLog&) = delete;

    void close() { file_.close(); }

private:
    FileWriter file_;
};

}  // namespace tracefab
