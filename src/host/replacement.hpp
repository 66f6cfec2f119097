// Replacing a file in one step, so that a failure leaves the old one as it was.
#pragma once

#include <filesystem>
#include <string_view>

#include "host/binary_file.hpp"

namespace tracefab {

/// Where to write first. Refuses now what move_into_place() would fail on, or should not replace, and then
/// suggests a name like `example`.
std::filesystem::path temporary_name_for(const std::filesystem::path& path, std::string_view example);
void move_into_place(const std::filesystem::path& temporary, const std::filesystem::path& path);

/// Both, for content that is already whole.
void replace_file(const std::filesystem::path& path, ByteView bytes, std::string_view example);

/// While it lives, SIGINT, SIGTERM and SIGHUP remove the file before they end the program.
class RemovedOnSignal {
public:
    explicit RemovedOnSignal(std::filesystem::path file);
    ~RemovedOnSignal();
    RemovedOnSignal(const RemovedOnSignal&) = delete;
    RemovedOnSignal& operator=(const RemovedOnSignal&) = delete;

private:
    std::filesystem::path file_;
};

}  // namespace tracefab
