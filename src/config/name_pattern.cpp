#include "config/name_pattern.hpp"

#include <fnmatch.h>

#include <string>

namespace tracefab {

bool is_pattern(std::string_view text) {
    return text.find_first_of("*?[") != std::string_view::npos;
}

bool matches_name(std::string_view pattern, std::string_view name) {
    if (!is_pattern(pattern) || pattern.find('\0') != std::string_view::npos) {
        return pattern == name;
    }
    return fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), FNM_NOESCAPE) == 0;
}

}  // namespace tracefab
