#include "cli/colour.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <sstream>
#include <string_view>

#include "tracefab/formats/types.hpp"

namespace tracefab::cli {
namespace {

/// As ECMA-48 numbers them.
enum class Colour : std::uint8_t { Red = 31, Green = 32, Yellow = 33 };

struct ColouredLabel {
    std::string_view label;
    Colour colour;
};

constexpr std::array<ColouredLabel, 19> coloured_labels{{{"pass", Colour::Green},
                                                         {"Met", Colour::Green},
                                                         {"Verified", Colour::Green},
                                                         {"Lost", Colour::Yellow},
                                                         {"Gap", Colour::Yellow},
                                                         {"Gaps", Colour::Yellow},
                                                         {"Missing", Colour::Yellow},
                                                         {"Misleading", Colour::Yellow},
                                                         {"Empty", Colour::Yellow},
                                                         {"Stalled", Colour::Yellow},
                                                         {"Limit", Colour::Yellow},
                                                         {"Misuse", Colour::Yellow},
                                                         {"Timed out", Colour::Yellow},
                                                         {"FAIL", Colour::Red},
                                                         {"FAILED", Colour::Red},
                                                         {"ERROR", Colour::Red},
                                                         {"Verify", Colour::Red},
                                                         {"Deadlock", Colour::Red},
                                                         {"Dead end", Colour::Red}}};

bool wants_colour() {
    const char* refusal = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') && terminal != nullptr &&
           std::string_view(terminal) != "dumb";
}

std::string coloured_line(const std::string& line) {
    for (const auto& [label, colour] : coloured_labels) {
        if (line.starts_with(std::string(label) + " ") && !line.ends_with(" nothing") && !line.ends_with(" no bytes")) {
            return fmt::format("\x1b[{}m{}\x1b[0m{}", raw(colour), label, line.substr(label.size()));
        }
    }
    return line;
}

}  // namespace

std::string with_colour(const std::string& text) {
    if (!wants_colour()) {
        return text;
    }
    std::string coloured;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        coloured += coloured_line(line) + '\n';
    }
    return coloured;
}

}  // namespace tracefab::cli
