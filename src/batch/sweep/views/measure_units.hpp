// The report names its values after their units, and so a chart can tell them.
#pragma once

#include <string>
#include <string_view>

namespace tracefab::sweep {

/// The path, with the unit if amount_text() leaves that out.
std::string measure_title(std::string_view path);
/// Such as "1.5 KiB", "20 us" or "3%".
std::string amount_text(std::string_view path, double amount);

}  // namespace tracefab::sweep
