#include "expect/condition.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <limits>

#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "expect/text_pattern.hpp"
#include "host/lists.hpp"

namespace tracefab {
namespace {

ReportNumber read_quantity(const Json& written, bool is_time) {
    if (const std::optional<ReportNumber> number = numeric_value(written)) {
        return *number;
    }
    const std::string& text = written.scalar();
    // A fraction in quotes is no size.
    if (const auto bare = real_number<ReportNumber>(text); bare && !is_time && text.find('.') != std::string::npos) {
        return *bare;
    }
    const bool negative = text.starts_with('-');
    const Json magnitude(Json::Kind::String, text.substr(negative ? 1 : 0), written.place());
    const ReportNumber value = is_time ? static_cast<ReportNumber>(parse_time(magnitude).count()) /
                                             static_cast<ReportNumber>(nanoseconds(1).count())
                                       : static_cast<ReportNumber>(parse_size(magnitude));
    return negative ? -value : value;
}

bool is_quantity(const Json& written, bool is_time) {
    if (written.kind() != Json::Kind::String) {
        return written.kind() == Json::Kind::Number;
    }
    const std::string& text = written.string();
    return is_time || std::isdigit(static_cast<unsigned char>(text[text.starts_with('-') ? 1 : 0])) != 0;
}

ReportNumber number_in(const Json& value) {
    const std::optional<ReportNumber> number = numeric_value(value);
    if (!number) {
        throw Unanswerable("it is not a number");
    }
    return *number;
}

bool is_same_value(const Json& value, const Json& other) {
    if (value.kind() == Json::Kind::Null || other.kind() == Json::Kind::Null) {
        return value.kind() == other.kind();
    }
    if (const std::optional<ReportNumber> number = numeric_value(other)) {
        return number_in(value) == *number;
    }
    if (value.kind() == Json::Kind::Array || value.kind() == Json::Kind::Object) {
        throw Unanswerable("it is not a single value; name a part of it, or its length");
    }
    if (value.kind() != other.kind()) {
        throw Unanswerable("it is another kind of value");
    }
    return value.scalar() == other.scalar();
}

ReportNumber read_percentage(const Json& written) {
    const std::string& text = written.string();
    const auto percent = real_number<ReportNumber>(text, "%");
    if (!percent || *percent < 0) {
        throw written.error(fmt::format(R"({} is not a percentage; write it like "5%")", in_quotes(text)));
    }
    return *percent;
}

}  // namespace

Condition::Condition(const Json& written, bool is_time) : is_time_(is_time) {
    if (written.kind() == Json::Kind::Object) {
        read_operators(written);
    } else if (written.kind() == Json::Kind::Array) {
        read_list(written);
    } else if (is_quantity(written, is_time)) {
        tests_.emplace_back([number = read_quantity(written, is_time)](const Json& value, const Json&) {
            return value.kind() != Json::Kind::Null && number_in(value) == number;
        });
    } else {
        tests_.emplace_back([written](const Json& value, const Json&) { return is_same_value(value, written); });
    }
}

bool Condition::holds(const Json& value, const Json& report) const {
    // Every test runs, so that one which is unanswerable cannot hide behind one which is false.
    return std::ranges::count_if(tests_, [&](const Test& test) { return !test(value, report); }) == 0;
}

Condition Condition::nested(const Json& written) {
    Condition inner(written, is_time_);
    references_.insert(references_.end(), inner.references_.begin(), inner.references_.end());
    return inner;
}

void Condition::read_operators(const Json& written) {
    const ObjectReader keys(written, {"min", "max", "near", "within", "not", "same_as", "contains", "matches"});
    if (written.members().empty()) {
        throw written.error(R"(this asks nothing; write a value or a test such as {"min": 1}, or count with .length)");
    }
    if (keys.find("min") != nullptr || keys.find("max") != nullptr) {
        read_range(keys.find("min"), keys.find("max"));
    }
    if (keys.find("near") != nullptr || keys.find("within") != nullptr) {
        const Json& centre = keys.get("near");
        read_nearness(centre, keys.get("within"));
    }
    if (const Json* opposite = keys.find("not")) {
        tests_.emplace_back(
            [inner = nested(*opposite)](const Json& value, const Json& report) { return !inner.holds(value, report); });
    }
    if (const Json* other = keys.find("same_as")) {
        references_.emplace_back(other->string(), other->place());
        tests_.emplace_back([path = references_.back()](const Json& value, const Json& report) {
            const std::vector<PathMatch> matches = path.find(report);
            if (matches.size() != 1) {
                throw Unanswerable(fmt::format("{} names {} values, not one", path.text(), matches.size()));
            }
            return is_same_value(value, matches.front().value);
        });
    }
    if (const Json* part = keys.find("contains")) {
        if (part->string().empty()) {
            throw part->error("every text contains the empty one; write what to look for");
        }
        add_text_test(
            [part = part->string()](const std::string& text) { return text.find(part) != std::string::npos; });
    }
    if (const Json* pattern = keys.find("matches")) {
        add_text_test([pattern = TextPattern(*pattern)](const std::string& text) { return pattern.is_found_in(text); });
    }
}

void Condition::read_range(const Json* least, const Json* most) {
    constexpr ReportNumber unbounded = std::numeric_limits<ReportNumber>::infinity();
    const ReportNumber from = least != nullptr ? read_quantity(*least, is_time_) : -unbounded;
    const ReportNumber to = most != nullptr ? read_quantity(*most, is_time_) : unbounded;
    if (most != nullptr && from > to) {
        throw most->error(R"("max" is below "min", so nothing can pass; swap them)");
    }
    add_range(from, to);
}

void Condition::read_nearness(const Json& centre, const Json& within) {
    const ReportNumber middle = read_quantity(centre, is_time_);
    const ReportNumber margin = within.scalar().ends_with('%') ? std::abs(middle) * read_percentage(within) / 100
                                                               : read_quantity(within, is_time_);
    if (margin < 0) {
        throw within.error(R"("within" is a distance; leave out the minus sign)");
    }
    add_range(middle - margin, middle + margin);
}

void Condition::read_list(const Json& written) {
    const auto conditions = list_of(written.elements(), [this](const Json& element) { return nested(element); });
    tests_.emplace_back([conditions](const Json& value, const Json& report) {
        if (value.kind() != Json::Kind::Array) {
            throw Unanswerable("it is not a list");
        }
        return std::equal(conditions.begin(), conditions.end(), value.elements().begin(), value.elements().end(),
                          [&](const Condition& each, const Json& element) { return each.holds(element, report); });
    });
}

void Condition::add_range(ReportNumber least, ReportNumber most) {
    tests_.emplace_back([least, most](const Json& value, const Json&) {
        const ReportNumber number = number_in(value);
        return number >= least && number <= most;
    });
}

void Condition::add_text_test(const std::function<bool(const std::string&)>& test) {
    tests_.emplace_back([test](const Json& value, const Json&) {
        const auto passes = [&test](const Json& text) {
            if (text.kind() != Json::Kind::String) {
                throw Unanswerable("it is not text");
            }
            return test(text.string());
        };
        return value.kind() == Json::Kind::Array ? std::ranges::any_of(value.elements(), passes) : passes(value);
    });
}

}  // namespace tracefab
