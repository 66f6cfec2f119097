#include "host/user_cache.hpp"

#include <cstdlib>

#include "host/input_error.hpp"

namespace tracefab {

std::filesystem::path user_cache() {
    if (const char* cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != 0) {
        return std::filesystem::path(cache) / "tracefab";
    }
    const char* home = std::getenv("HOME");
    return home != nullptr ? std::filesystem::path(home) / ".cache/tracefab" : "";
}

std::filesystem::path required_user_cache() {
    if (user_cache().empty()) {
        throw InputError("HOME",
                         "it is not set, so there is no cache for Debian's software; set it, or XDG_CACHE_HOME");
    }
    return user_cache();
}

}  // namespace tracefab
