// Names for values of report.json, such as "waits[name=flush].longest_ns".
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "config/json.hpp"

namespace tracefab {

/// The report cannot answer a question: the path leads nowhere, or to the wrong kind of value. It is no mere "false",
/// which "not" would turn into a pass.
struct Unanswerable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Wide enough to hold every 64-bit number exactly.
using ReportNumber = long double;

/// The value of a number, or of a string such as "0x3c".
std::optional<ReportNumber> numeric_value(const Json& value);

struct PathMatch {
    std::string path;  ///< With indexes in place of selectors.
    Json value;
};

class ReportPath {
public:
    /// Throws InputError at `place` if the text is malformed.
    ReportPath(std::string text, const Place& place);

    const std::string& text() const { return text_; }
    bool starts_with(std::string_view key) const { return steps_.front().key == key; }
    /// Whether its last key ends in "_ns".
    bool is_time() const;

    /// One value or more. Throws Unanswerable if there is none.
    std::vector<PathMatch> find(const Json& report) const;

    struct Filter {
        std::string key;
        std::string value;
    };

    /// A key, an index or "length"; or else a selector.
    struct Step {
        std::string key;
        std::vector<Filter> filters{};
    };

private:
    bool is_loss_cause() const;

    std::string text_;
    std::vector<Step> steps_;
};

}  // namespace tracefab
