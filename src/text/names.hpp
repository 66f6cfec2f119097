// Comparing names, and telling users about ones that do not exist.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracefab {

using Names = std::vector<std::string_view>;

/// One member of each element. The elements must outlive the names.
template <class Elements, class Element, class Name>
Names names_of(const Elements& elements, Name Element::*name) {
    Names names(elements.size());
    std::ranges::transform(elements, names.begin(), name);
    return names;
}

std::string lower_case(std::string_view text);
/// With `by` in place of each `letter`.
std::string replaced(std::string_view text, char letter, std::string_view by);
/// Without the blanks at either end.
std::string_view trimmed(std::string_view text);

/// Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);
/// A user's text in double quotes, escaped and cut short to suit a message.
std::string in_quotes(std::string_view text);

/// The known name that `name` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearest_name(std::string_view name, std::span<const std::string_view> known);

/// Such as `unknown key "szie"; did you mean "size"?`. If no name is close, it lists the known ones.
std::string unknown_name(std::string_view what, std::string_view name, std::span<const std::string_view> known);

}  // namespace tracefab
