#include "cli/colour.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "text/wording.hpp"

namespace tracefab::cli {

std::string with_colour(const std::string& text) {
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    const bool is_wanted = isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
                           terminal != nullptr && std::string_view(terminal) != "dumb";
    return is_wanted ? text : without_marks(text);
}

}  // namespace tracefab::cli
