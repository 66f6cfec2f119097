#pragma once

#include <filesystem>
#include <string>

#include "config/json.hpp"

namespace tracefab::test {

/// Lays a page out in Chromium, and returns the value of a JavaScript expression. In it, `page` is the document, and
/// `all(selector)` and `texts(selector)` are lists of its elements and of their texts.
Json in_browser(const std::filesystem::path& page, const std::string& expression);

/// An expression for the pairs of labels in the page's figures that overlap, and the labels that are cut off.
inline constexpr const char* clashing_labels = R"(all('figure').flatMap(figure => {
    const boxes = [...figure.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
    const frame = figure.firstChild.getBoundingClientRect();
    const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    return boxes.flatMap(([name, box], index) => [
        ...(box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 1 ? [name] : []),
        ...boxes.slice(0, index).filter(other => overlap(box, other[1])).map(other => name + ' on ' + other[0])]);
}).join('; '))";

}  // namespace tracefab::test
