// Any bytes, as text that XML and HTML show as it is. What is no character becomes U+FFFD.
#pragma once

#include <string>
#include <string_view>

namespace tracefab {

std::string xml_text(std::string_view text);
/// For a value in double quotes.
std::string xml_attribute(std::string_view text);

}  // namespace tracefab
