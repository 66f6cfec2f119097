#pragma once

#include <string>
#include <string_view>

namespace tracefab {

/// With U+FFFD in place of whatever is not UTF-8.
std::string valid_utf8(std::string_view text);
bool continues_a_character(char byte);

}  // namespace tracefab
