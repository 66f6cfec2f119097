#include "software/guest/release.hpp"

#include "host/input_error.hpp"
#include "host/user_cache.hpp"
#include "text/names.hpp"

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
    return required_user_cache() / (version_ == default_version ? "linux" : "linux-" + version_);
}

}  // namespace tracefab::guest
