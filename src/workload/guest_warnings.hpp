#pragma once

#include <set>
#include <string>

namespace tracefab {

/// A set, so that their order does not depend on which task came first.
class GuestWarnings {
public:
    void add(const std::string& warning) {
        constexpr std::size_t most = 50;
        lines_.insert(lines_.size() < most || lines_.contains(warning) ? warning
                                                                       : "there were more warnings than these");
    }
    const std::set<std::string>& lines() const { return lines_; }

private:
    std::set<std::string> lines_;
};

}  // namespace tracefab
