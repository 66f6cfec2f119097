#include "host/spill_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace tracefab {
namespace {

void check_temporary_file(bool worked) {
    if (!worked) {
        throw InputError("a temporary file", "it is needed to put the CPUs' trace in order, but: " +
                                                 std::generic_category().message(errno));
    }
}

}  // namespace

long SpillFile::append(std::span<const std::byte> bytes) {
    if (!file_) {
        std::error_code no_folder;
        std::string name = std::filesystem::temp_directory_path(no_folder) / "tracefab-XXXXXX";
        const int descriptor = mkstemp(name.data());
        check_temporary_file(descriptor >= 0 && unlink(name.c_str()) == 0);
        file_.reset(fdopen(descriptor, "w+b"));
        check_temporary_file(file_ != nullptr);
    }
    const long position = std::ftell(file_.get());
    check_temporary_file(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
    return position;
}

void SpillFile::read(long position, std::span<std::byte> bytes) {
    check_temporary_file(std::fseek(file_.get(), position, SEEK_SET) == 0 &&
                         std::fread(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

}  // namespace tracefab
