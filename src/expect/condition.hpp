// What is asked of one value: 3, "64 KiB", {"min": 1}, {"not": {"contains": "text"}} and so on.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "expect/report_path.hpp"

namespace tracefab {

class Condition {
public:
    /// Throws InputError. With `is_time`, quantities are times and bare numbers nanoseconds; else they are sizes.
    Condition(const Json& written, bool is_time);

    /// Throws Unanswerable if the value is of a kind that it cannot judge.
    bool holds(const Json& value, const Json& report) const;
    /// The paths that "same_as" names.
    const std::vector<ReportPath>& references() const { return references_; }

private:
    using Test = std::function<bool(const Json& value, const Json& report)>;

    Condition nested(const Json& written);
    void read_operators(const Json& written);
    void read_range(const Json* least, const Json* most);
    void read_nearness(const Json& centre, const Json& within);
    void read_list(const Json& written);
    void add_range(ReportNumber least, ReportNumber most);
    void add_text_test(const std::function<bool(const std::string&)>& test);

    bool is_time_;
    std::vector<Test> tests_;
    std::vector<ReportPath> references_;
};

}  // namespace tracefab
