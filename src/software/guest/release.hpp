// One of Debian's kernels with its perf, and where `tracefab linux --prepare` puts them.
#pragma once

#include <filesystem>
#include <string>

#include "config/json.hpp"

namespace tracefab::guest {

class Release {
public:
    Release() = default;
    /// Throws InputError for a version that cannot be prepared.
    explicit Release(const Json& version);

    const std::string& version() const { return version_; }
    std::string prepare_command() const;

    /// These throw InputError if the user has no cache.
    std::filesystem::path folder() const;
    /// A cache that an earlier version prepared lacks these two.
    std::filesystem::path tools_folder() const { return folder() / "tools"; }
    std::filesystem::path stm_folder() const { return folder() / "stm"; }
    std::filesystem::path guest_folder() const { return folder() / "guest"; }
    std::filesystem::path host_perf() const { return folder() / "host/perf"; }
    /// Later ones put build IDs into the records of mappings, which leaves the vDSO without one.
    bool lists_build_ids_by_default() const { return version_ == default_version; }
    bool is_prepared() const { return std::filesystem::is_directory(guest_folder()); }

private:
    static constexpr const char* default_version = "6.12";

    std::string version_ = default_version;
};

}  // namespace tracefab::guest
