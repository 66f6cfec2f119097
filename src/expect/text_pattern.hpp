#pragma once

#include <regex.h>

#include <memory>
#include <string>

#include "config/json.hpp"

namespace tracefab {

/// A POSIX extended regular expression, without the forms that cost exponential time or memory.
class TextPattern {
public:
    /// Throws InputError.
    explicit TextPattern(const Json& pattern);

    bool is_found_in(const std::string& text) const;

private:
    std::shared_ptr<regex_t> compiled_;
};

}  // namespace tracefab
