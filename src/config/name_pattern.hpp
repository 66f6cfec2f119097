// The wildcards of a setting's path, which are the shell's: *, ? and [ ].
#pragma once

#include <string_view>

namespace tracefab {

bool is_pattern(std::string_view text);
/// A text without wildcards matches only itself.
bool matches_name(std::string_view pattern, std::string_view name);

}  // namespace tracefab
