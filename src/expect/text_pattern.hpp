#pragma once

#include <memory>
#include <string>

#include "config/json.hpp"

namespace re2 {
class RE2;
}

namespace tracefab {

/// A POSIX extended regular expression over bytes, with RE2's additions such as \d. Matching takes linear time.
class TextPattern {
public:
    /// Throws InputError.
    explicit TextPattern(const Json& pattern);

    bool is_found_in(const std::string& text) const;

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace tracefab
