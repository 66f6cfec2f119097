#pragma once

#include <filesystem>

namespace tracefab {

/// Where the --prepare commands put what they fetch. Empty if the user has no home.
std::filesystem::path user_cache();
/// The same, but then it throws InputError.
std::filesystem::path required_user_cache();

}  // namespace tracefab
