#include "bridge/linux/release.hpp"

#include <cstdlib>

#include "config/input_error.hpp"
#include "config/names.hpp"

namespace tracefab::guest {

Release::Release(const Json& version) : version_(version.scalar()) {
    if (version_ != default_version && version_ != "7.3") {
        throw version.error("Linux " + in_quotes(version_) +
                            " cannot be prepared; choose 6.12 or 7.3, or bring your own with --kernel");
    }
}

std::string Release::prepare_command() const {
    return "tracefab linux --prepare" + (version_ == default_version ? "" : " --linux " + version_);
}

std::filesystem::path Release::folder() const {
    const char* cache = std::getenv("XDG_CACHE_HOME");
    const char* home = std::getenv("HOME");
    const bool has_cache = cache != nullptr && *cache != 0;
    if (!has_cache && home == nullptr) {
        throw InputError("HOME",
                         "it is not set, so there is no cache for the guest's software; set it, or XDG_CACHE_HOME");
    }
    return (has_cache ? std::filesystem::path(cache) : std::filesystem::path(home) / ".cache") / "tracefab" /
           (version_ == default_version ? "linux" : "linux-" + version_);
}

}  // namespace tracefab::guest
