#include "text/utf8.hpp"

#include <utf8.h>

#include <iterator>

namespace tracefab {

std::string valid_utf8(std::string_view text) {
    std::string valid;
    utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
    return valid;
}

bool continues_a_character(char byte) {
    return utf8::internal::is_trail(byte);
}

}  // namespace tracefab
