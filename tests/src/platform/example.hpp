// A small platform that tests edit, with one component or link on each line so that places are easy to count.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "platform/description/description.hpp"

namespace tracefab::test {

struct Edit {
    std::string_view from;
    std::string_view to;
};

/// Adds text, which starts with a comma, on line 8 and on line 12.
constexpr Edit more_components(std::string_view text) {
    return {"/*more components*/", text};
}
constexpr Edit more_links(std::string_view text) {
    return {"/*more links*/", text};
}

/// The example with the first `from` of each edit replaced. Its file is called "p".
PlatformDescription example_with(std::initializer_list<Edit> edits, const std::vector<std::string>& settings = {});
PlatformDescription juno_with(const std::vector<std::string>& settings = {});

}  // namespace tracefab::test
