#include "host/folders.hpp"

#include <cerrno>

#include "host/input_error.hpp"

namespace tracefab {

void require_success(const std::error_code& failure, const std::filesystem::path& path, const std::string& done) {
    if (failure) {
        throw InputError(path.string(), "cannot be " + done + ": " + failure.message());
    }
}

void require_call(bool succeeded, const std::filesystem::path& path, const char* done) {
    if (!succeeded) {
        require_success({errno, std::generic_category()}, path, done);
    }
}

std::filesystem::file_type type_at(const std::filesystem::path& path) {
    std::error_code failure;
    const std::filesystem::file_type type = std::filesystem::symlink_status(path, failure).type();
    if (type != std::filesystem::file_type::not_found) {
        require_success(failure, path, "examined");
    }
    return type;
}

bool is_file(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
}

void remove_file(const std::filesystem::path& file) {
    std::error_code failure;
    std::filesystem::remove(file, failure);
    require_success(failure, file, "removed");
}

void create_folders(const std::filesystem::path& folder) {
    std::error_code failure;
    std::filesystem::create_directories(folder, failure);
    require_success(failure, folder, "created");
}

}  // namespace tracefab
