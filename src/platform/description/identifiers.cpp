#include "platform/description/identifiers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/names.hpp"

namespace tracefab {

void check_identifier(const JsonMember& member) {
    static constexpr std::size_t longest = 64;
    static constexpr std::string_view allowed = "0123456789_abcdefghijklmnopqrstuvwxyz";
    const std::string name = lower_case(member.key);
    if (name.empty() || name.size() > longest || name.front() <= '9' ||
        name.find_first_not_of(allowed) != std::string::npos) {
        throw member.place.error(
            fmt::format("{} is not a plain name; use up to {} letters, digits and underscores, with no digit first",
                        in_quotes(member.key), longest));
    }
}

void check_component_name(const JsonMember& member) {
    check_identifier(member);
    const bool is_software = std::count(software_owners.begin(), software_owners.end(), member.key) != 0;
    if (is_software || member.key == clocks_owner || member.key == "scheduler") {
        throw member.place.error(fmt::format("the name {} is reserved; choose another", in_quotes(member.key)));
    }
}

}  // namespace tracefab
