#include "config/object_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/quantities.hpp"

namespace tracefab {

Names names_of(std::span<const KeyInfo> keys) {
    return names_of(keys, &KeyInfo::name);
}

std::size_t require_known(std::string_view what, std::string_view name, const Names& known, const Place& place) {
    const auto found = std::ranges::find(known, name);
    if (found == known.end()) {
        throw place.error(unknown_name(what, name, known));
    }
    return found - known.begin();
}

ObjectReader::ObjectReader(const Json& object, const Names& keys) : object_(object) {
    for (const JsonMember& member : object.members()) {
        // Editors read that one.
        if (member.key != "$schema") {
            require_known("key", member.key, keys, member.place);
        }
    }
}

const Json& ObjectReader::get(std::string_view key) const {
    const Json* value = find(key);
    if (value == nullptr) {
        throw object_.error(fmt::format("this object has no {}; add it", in_quotes(key)));
    }
    return *value;
}

void check_format(const Json& root, std::uint64_t newest) {
    const Json* format = root.find("format");
    if (format == nullptr) {
        throw root.error(fmt::format(R"(the file does not give its format; add "format": {})", newest));
    }
    const std::uint64_t number = parse_count(*format);
    if (number == 0 || number > newest) {
        throw format->error(fmt::format("format {} is unknown to this release, which reads up to format {}; {}", number,
                                        newest, number == 0 ? "formats start at 1" : "use a newer tracefab"));
    }
}

}  // namespace tracefab
