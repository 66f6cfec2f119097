#include "expect/report_path.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <span>
#include <utility>

#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"
#include "tracefab/base/ledger/loss.hpp"

namespace tracefab {
namespace {

using PathSteps = std::span<const ReportPath::Step>;

constexpr std::string_view length_key = "length";

std::optional<std::int64_t> as_index(std::string_view key) {
    return whole_number<std::int64_t>(key);
}

std::vector<ReportPath::Filter> parse_filters(std::string_view text, const Place& place) {
    std::vector<ReportPath::Filter> filters;
    for (std::size_t start = 0; start <= text.size();) {
        const std::string_view term = text.substr(start, text.find(',', start) - start);
        const std::size_t equals = term.find('=');
        ReportPath::Filter filter{std::string(trimmed(term.substr(0, equals))),
                                  std::string(trimmed(term.substr(equals + 1)))};
        if (equals == std::string_view::npos || filter.key.empty() || filter.value.empty() ||
            filter.key.find_first_of("!<>") != std::string::npos || filter.value.starts_with('=')) {
            throw place.error(fmt::format("{} is not KEY=VALUE; select like waits[name=flush], or index like waits.0",
                                          in_quotes(term)));
        }
        filters.push_back(std::move(filter));
        start += term.size() + 1;
    }
    return filters;
}

bool is_selected_by(const Json& value, const std::string& wanted) {
    const std::optional<ReportNumber> number = numeric_value(value);
    if (const auto decimal = as_index(wanted); number && decimal) {
        return *number == static_cast<ReportNumber>(*decimal);
    }
    if (number && number == numeric_value(Json(wanted))) {
        return true;
    }
    return (value.kind() == Json::Kind::String ? value.string() : one_line_json(value)) == wanted;
}

/// Follows the steps of a path, and gathers what they lead to.
class PathWalk {
public:
    std::vector<PathMatch> matches;

    void visit(const Json& value, const std::string& path, PathSteps steps) {
        if (steps.empty()) {
            matches.push_back({path, value});
        } else if (value.kind() == Json::Kind::Array) {
            Entries entries;
            for (const Json& element : value.elements()) {
                entries.push_back({entries.size(), &element});
            }
            visit_list(entries, path, path, steps);
        } else if (!steps.front().filters.empty()) {
            throw Unanswerable(path + " is not a list, so nothing can be selected from it");
        } else if (value.kind() == Json::Kind::Object) {
            visit_object(value, path, steps);
        } else {
            throw Unanswerable(
                fmt::format("{} is {}, which has no {}", path, one_line_json(value), in_quotes(steps.front().key)));
        }
    }

private:
    struct Entry {
        std::size_t index;
        const Json* value;
    };
    using Entries = std::vector<Entry>;

    static void add_keys(const Json& object, Names& keys) {
        for (const JsonMember& member : object.members()) {
            if (std::find(keys.begin(), keys.end(), member.key) == keys.end()) {
                keys.push_back(member.key);
            }
        }
    }

    void visit_object(const Json& object, const std::string& path, PathSteps steps) {
        // A key may itself hold dots.
        std::string key;
        for (std::size_t used = 1; used <= steps.size(); ++used) {
            key += (used == 1 ? "" : ".") + steps[used - 1].key;
            if (const Json* value = object.find(key)) {
                return visit(*value, path.empty() ? key : fmt::format("{}.{}", path, key), steps.subspan(used));
            }
        }
        if (steps.front().key == length_key && !path.empty()) {
            return visit(object.members().size(), path + ".length", steps.subspan(1));
        }
        const Names keys = names_of(object.members(), &JsonMember::key);
        throw Unanswerable(fmt::format("in {}: {}", path.empty() ? "report.json" : path,
                                       unknown_name("key", steps.front().key, keys)));
    }

    static Entries filtered(const Entries& entries, const std::string& path, const ReportPath::Filter& filter) {
        Entries kept;
        Names keys;
        for (const Entry& entry : entries) {
            if (entry.value->kind() == Json::Kind::Object) {
                add_keys(*entry.value, keys);
                const Json* value = entry.value->find(filter.key);
                if (value != nullptr && is_selected_by(*value, filter.value)) {
                    kept.push_back(entry);
                }
            }
        }
        if (!entries.empty() && std::find(keys.begin(), keys.end(), filter.key) == keys.end()) {
            throw Unanswerable(fmt::format("in {}: {}", path, unknown_name("key", filter.key, keys)));
        }
        return kept;
    }

    /// Says which values there were to select from.
    static std::string no_match(const Entries& entries, const ReportPath::Filter& filter) {
        std::set<std::string> values;
        for (const Entry& entry : entries) {
            const Json* value = entry.value->kind() == Json::Kind::Object ? entry.value->find(filter.key) : nullptr;
            if (value != nullptr) {
                values.insert(value->kind() == Json::Kind::String ? value->string() : one_line_json(*value));
            }
        }
        const Names present(values.begin(), values.end());
        const std::string none = fmt::format("no element has {} {}", filter.key, in_quotes(filter.value));
        if (const auto near = nearest_name(filter.value, present)) {
            return fmt::format("{}; did you mean {}?", none, in_quotes(*near));
        }
        return fmt::format("{}; there is only: {}", none, fmt::join(present, ", "));
    }

    /// `shown` is `path` with the selectors that gave these entries.
    void visit_list(Entries entries, const std::string& path, std::string shown, PathSteps steps) {
        std::string why_empty;
        for (; !steps.empty() && !steps.front().filters.empty(); steps = steps.subspan(1)) {
            for (const ReportPath::Filter& filter : steps.front().filters) {
                Entries kept = filtered(entries, path, filter);
                if (kept.empty() && !entries.empty()) {
                    why_empty = ": " + no_match(entries, filter);
                }
                entries = std::move(kept);
                shown += fmt::format("[{}={}]", filter.key, filter.value);
            }
        }
        const std::string_view key = steps.empty() ? std::string_view() : steps.front().key;
        if (key == length_key) {
            return visit(entries.size(), shown + ".length", steps.subspan(1));
        }
        if (entries.empty()) {
            throw Unanswerable(fmt::format("{} is empty{}", shown, why_empty));
        }
        if (const std::optional<std::int64_t> index = as_index(key)) {
            const std::int64_t position = *index < 0 ? *index + std::ssize(entries) : *index;
            if (position < 0 || position >= std::ssize(entries)) {
                throw Unanswerable(fmt::format("{} has only {}", shown, counted(entries.size(), "element")));
            }
            entries = {entries[position]};
            steps = steps.subspan(1);
        }
        for (const Entry& entry : entries) {
            visit(*entry.value, fmt::format("{}.{}", path, entry.index), steps);
        }
    }
};

}  // namespace

std::optional<ReportNumber> numeric_value(const Json& value) {
    if (value.kind() == Json::Kind::Number) {
        return real_number<ReportNumber>(value.scalar());
    }
    if (value.kind() == Json::Kind::String && lower_case(value.string()).starts_with("0x")) {
        return whole_number(value.string());
    }
    return std::nullopt;
}

ReportPath::ReportPath(std::string text, const Place& place) : text_(std::move(text)) {
    const auto malformed = [&] {
        return place.error(fmt::format("{} is not a path; write it like harvests.0.size or waits[name=flush].timeouts",
                                       in_quotes(text_)));
    };
    for (std::string_view rest = text_;; rest.remove_prefix(1)) {
        const std::string_view key = rest.substr(0, rest.find_first_of(".[]"));
        if (key.empty()) {
            throw malformed();
        }
        steps_.push_back({std::string(key)});
        rest.remove_prefix(key.size());
        while (rest.starts_with('[') && rest.find(']') != std::string_view::npos) {
            steps_.push_back({"", parse_filters(rest.substr(1, rest.find(']') - 1), place)});
            rest.remove_prefix(rest.find(']') + 1);
        }
        if (rest.empty()) {
            break;
        }
        if (!rest.starts_with('.')) {
            throw malformed();
        }
    }
    if (is_loss_cause()) {
        require_known("cause of loss", steps_.back().key, names_of(loss_causes, &LossInfo::name), place);
    }
}

bool ReportPath::is_loss_cause() const {
    return steps_.size() == 3 && text_.starts_with("bytes.lost.") && steps_.back().key != length_key;
}

bool ReportPath::is_time() const {
    const auto last = std::find_if(steps_.rbegin(), steps_.rend(),
                                   [](const Step& step) { return step.filters.empty() && !as_index(step.key); });
    return last != steps_.rend() && last->key.ends_with("_ns");
}

std::vector<PathMatch> ReportPath::find(const Json& report) const {
    if (is_loss_cause() && report.find("bytes")->find("lost")->find(steps_.back().key) == nullptr) {
        return {{text_, 0}};
    }
    PathWalk walk;
    walk.visit(report, "", steps_);
    return std::move(walk.matches);
}

}  // namespace tracefab
