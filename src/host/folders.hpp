// Operations on folders whose failure is an InputError.
#pragma once

#include <filesystem>
#include <string>
#include <system_error>

namespace tracefab {

/// Throws, saying that `path` cannot be `done` ("created", "removed"), if `failure` is set.
void require_success(const std::error_code& failure, const std::filesystem::path& path, const std::string& done);
/// The same for a system call that sets errno.
void require_call(bool succeeded, const std::filesystem::path& path, const char* done);

/// What is at `path`, without following a link there.
std::filesystem::file_type type_at(const std::filesystem::path& path);

/// Whether it is or leads to a regular file. It is not, if that cannot be found out.
bool is_file(const std::filesystem::path& path);

void create_folders(const std::filesystem::path& folder);
/// It need not exist.
void remove_file(const std::filesystem::path& file);

}  // namespace tracefab
