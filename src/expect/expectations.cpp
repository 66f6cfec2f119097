#include "expect/expectations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>

#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "report/json/report_json.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab {
namespace {

constexpr std::size_t longest_shown_container = 300;

Expectations::OfLog read_log_expectation(const Json& written) {
    const ObjectReader keys(written, {"contains", "matches", "count"});
    Json line = Json::object();
    for (const JsonMember& member : written.members()) {
        if (member.key != "count") {
            line.add(member.key, member.value);
        }
    }
    if (line.members().empty()) {
        throw written.error(R"(say which lines are meant, with "contains" or "matches")");
    }
    const Json* count = keys.find("count");
    if (count != nullptr && count->kind() != Json::Kind::Object) {
        parse_count(*count);
    } else if (count != nullptr) {
        const ObjectReader numeric_tests(*count, {"min", "max", "near", "within", "not", "same_as"});
    }
    return {written, Condition(line, false),
            Condition(count != nullptr ? *count : Json::object().add("min", 1), false)};
}

bool names_a_keyword(const std::string& path) {
    return path == "outcome" || path == "guest.ending" || path.ends_with(".kind") ||
           (path.starts_with("gaps") && path.ends_with(".cause"));
}

/// The report's keywords are all in lower case.
Json in_lower_case(const Json& condition) {
    if (condition.kind() == Json::Kind::String) {
        return {Json::Kind::String, lower_case(trimmed(condition.string())), condition.place()};
    }
    if (condition.kind() != Json::Kind::Object) {
        return condition;
    }
    Json changed(Json::Kind::Object, "", condition.place());
    for (const JsonMember& test : condition.members()) {
        changed.add(test.key, test.key == "not" ? in_lower_case(test.value) : test.value, test.place);
    }
    return changed;
}

/// A long list or object gives way to its size.
Json abridged(const Json& value) {
    const bool is_list = value.kind() == Json::Kind::Array;
    if ((!is_list && value.kind() != Json::Kind::Object) || one_line_json(value).size() <= longest_shown_container) {
        return value;
    }
    return is_list ? "a list of " + counted(value.elements().size(), "element")
                   : "an object with " + counted(value.members().size(), "key");
}

/// What a reader needs beside the value to see why it failed.
std::string failure_note(const Expectations::OfValue& expectation, const PathMatch& match, const Json& report) {
    std::vector<std::string> notes;
    const std::optional<ReportNumber> number = numeric_value(match.value);
    if (expectation.path.is_time() && number && *number >= 1000) {
        notes.push_back(rounded_time(nanoseconds(static_cast<std::uint64_t>(*number))));
    }
    if (match.path != expectation.path.text() && !match.path.ends_with(".length")) {
        notes.push_back("at " + match.path);
    }
    for (const ReportPath& other : expectation.condition.references()) {
        notes.push_back(other.text() + " is " + one_line_json(abridged(other.find(report).front().value)));
    }
    return fmt::to_string(fmt::join(notes, "; "));
}

ExpectationResult check_value(const Expectations::OfValue& expectation, const Json& report) {
    const JsonMember& written = expectation.written;
    ExpectationResult result{.path = written.key, .place = written.place, .expected = written.value};
    try {
        const std::vector<PathMatch> matches = expectation.path.find(report);
        Json all = Json::array();
        for (const PathMatch& match : matches) {
            result.actual = abridged(match.value);
            if (!expectation.condition.holds(match.value, report)) {
                result.note = failure_note(expectation, match, report);
                return result;
            }
            all.push(result.actual);
        }
        result.actual = matches.size() == 1 ? result.actual : abridged(all);
        result.passed = true;
    } catch (const Unanswerable& reason) {
        result.note = reason.what();
    }
    return result;
}

ExpectationResult check_log(const Expectations::OfLog& expectation, const std::filesystem::path& log,
                            const Json& report) {
    std::ifstream lines(log);
    std::uint64_t count = 0;
    for (std::string line; std::getline(lines, line);) {
        count += expectation.line.holds(line, report) ? 1 : 0;
    }
    if (!lines.eof()) {
        throw InputError(log.string(), "cannot be read");
    }
    const Json& written = expectation.written;
    ExpectationResult result{.path = "log", .place = written.place(), .expected = written, .actual = count};
    try {
        result.passed = expectation.count.holds(count, report);
        result.note = result.passed ? "" : "such lines in dmesg.txt";
    } catch (const Unanswerable& reason) {
        result.note = reason.what();
    }
    return result;
}

}  // namespace

Expectations::Expectations(const Json& object) {
    for (const JsonMember& member : object.members()) {
        if (member.key != "log") {
            const ReportPath path(member.key, member.place);
            of_values_.push_back(
                {member, path,
                 Condition(names_a_keyword(path.text()) ? in_lower_case(member.value) : member.value, path.is_time())});
            continue;
        }
        if (member.value.elements().empty()) {
            throw member.value.error(R"(this asks nothing; for an empty log, write [{"matches": ".", "count": 0}])");
        }
        for (const Json& entry : member.value.elements()) {
            of_log_.push_back(read_log_expectation(entry));
        }
    }
}

bool Expectations::looks_at(std::string_view key) const {
    const auto refers_to_it = [key](const Condition& condition) {
        return std::ranges::any_of(condition.references(), [key](const auto& path) { return path.starts_with(key); });
    };
    return std::ranges::any_of(
               of_values_,
               [&](const OfValue& each) { return each.path.starts_with(key) || refers_to_it(each.condition); }) ||
           std::ranges::any_of(of_log_, [&](const OfLog& each) { return refers_to_it(each.count); });
}

std::vector<ExpectationResult> Expectations::check(const RunReport& report, const std::filesystem::path& log) const {
    const Json tree = report_tree(report, looks_at("harvests"));
    auto results = list_of(of_values_, [&tree](const OfValue& each) { return check_value(each, tree); });
    for (const OfLog& expectation : of_log_) {
        results.push_back(check_log(expectation, log, tree));
    }
    return results;
}

}  // namespace tracefab
