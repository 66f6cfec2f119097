#include "batch/sweep/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <utility>

#include "text/names.hpp"
#include "text/wording.hpp"

namespace tracefab::sweep {
namespace {

Place place_of(const Json& argument) {
    return Place(argument.place().text() + " " + argument.string());
}

Json piece_of(const Place& place, std::string text) {
    text = std::string(trimmed(text));
    if (text.empty()) {
        throw place.error("something is missing; write PATH=A,B,C or PATH=FROM..TO[:STEP]");
    }
    return {Json::Kind::String, text, place};
}

std::string path_in(const Json& argument) {
    return piece_of(place_of(argument), argument.string().substr(0, argument.string().find('='))).string();
}

Json values_in(const Json& argument) {
    const std::size_t equals = argument.string().find('=');
    return piece_of(place_of(argument), equals == std::string::npos ? "" : argument.string().substr(equals + 1));
}

std::vector<Json> items_in(const Json& list) {
    std::vector<Json> items;
    std::string item;
    for (const char letter : list.string()) {
        if (letter != ',') {
            item += letter;
        } else if (item.ends_with('\\')) {
            item.back() = letter;
        } else {
            items.push_back(piece_of(list.place(), std::exchange(item, "")));
        }
    }
    items.push_back(piece_of(list.place(), item));
    return items;
}

}  // namespace

InputError too_many_points(const Place& place, double count) {
    return place.error(fmt::format("that makes {:.0f} points, and the limit is {}; take larger steps, or use --find",
                                   count, grouped(most_points)));
}

bool varies_platform(const Json& argument) {
    return path_in(argument) == platform_path;
}

Ladder::Ladder(const Knob& knob, const Json& range, Spacing spacing) {
    const std::string& text = range.string();
    const std::size_t dots = text.find("..");
    if (dots == std::string::npos) {
        throw range.error("give a range, such as 1KiB..64KiB");
    }
    if (knob.rules() == nullptr) {
        throw range.error(knob.path() + (knob.targets().size() > 1
                                             ? " stands for parameters that have no range in common; name fewer"
                                             : " is no parameter with a range; `tracefab platform show` lists them"));
    }
    const std::size_t colon = text.find(':', dots);
    first_ = knob.amount(piece_of(range.place(), text.substr(0, dots)));
    const std::uint64_t last = knob.amount(piece_of(range.place(), text.substr(0, colon).substr(dots + 2)));
    if (last < first_) {
        throw range.error("the range runs backwards; put the lower end first");
    }
    const ParameterInfo& rules = *knob.rules();
    for (const std::uint64_t end : {first_, last}) {
        if (end < rules.min || end > rules.max) {
            knob.value(end, range.place());
        }
    }
    if (colon == std::string::npos) {
        choose_step(knob, last, spacing);
    } else {
        read_step(knob, piece_of(range.place(), text.substr(colon + 1)));
    }
    if (last < first_) {
        throw range.error(knob.path() + " can have no value in that range");
    }
    if (factor_ == 0) {
        top_ = (last - first_) / step_;
    } else {
        for (std::uint64_t amount = first_; amount <= last / factor_; amount *= factor_) {
            ++top_;
        }
    }
    // A step that breaks the knob's rules does so at once.
    for (std::uint64_t rung = 0; rung <= std::min<std::uint64_t>(top_, 2); ++rung) {
        knob.value((*this)[rung], range.place());
    }
}

void Ladder::choose_step(const Knob& knob, std::uint64_t last, Spacing spacing) {
    const ParameterInfo& rules = *knob.rules();
    if (rules.power_of_two) {
        first_ = std::bit_ceil(first_);
        factor_ = 2;
        return;
    }
    for (const std::uint64_t round : knob.round_amounts()) {
        const bool fits = first_ % round == 0 && last % round == 0 && round <= last - first_;
        if (round == 1 || (fits && (spacing == Spacing::Round || round <= knob.resolution()))) {
            step_ = std::lcm(round, rules.multiple_of);
        }
    }
    first_ += (rules.multiple_of - first_ % rules.multiple_of) % rules.multiple_of;
}

void Ladder::read_step(const Knob& knob, const Json& step) {
    if (step.string().starts_with('x')) {
        factor_ = parse_count(piece_of(step.place(), step.string().substr(1)));
        if (factor_ < 2 || first_ == 0) {
            throw step.error("a factor must be at least x2, in a range that starts above 0");
        }
    } else if (step_ = knob.amount(step); step_ == 0) {
        throw step.error("the step must be more than 0");
    }
}

std::uint64_t Ladder::operator[](std::uint64_t rung) const {
    if (factor_ == 0) {
        return first_ + rung * step_;
    }
    std::uint64_t amount = first_;
    for (; rung > 0; --rung) {
        amount *= factor_;
    }
    return amount;
}

Axis::Axis(const Json& argument, const RunConfig& config, Platforms platforms)
    : knob(path_in(argument), place_of(argument), config, platforms) {
    for (const Json& item : items_in(values_in(argument))) {
        if (knob.rules() == nullptr || item.string().find("..") == std::string::npos) {
            values.push_back(knob.read(item));
            continue;
        }
        const Ladder ladder(knob, item, Ladder::Spacing::Round);
        if (ladder.top() >= most_points || values.size() + ladder.top() >= most_points) {
            throw too_many_points(item.place(),
                                  static_cast<double>(values.size()) + static_cast<double>(ladder.top()) + 1);
        }
        for (std::uint64_t rung = 0; rung <= ladder.top(); ++rung) {
            values.push_back(knob.value(ladder[rung], item.place()));
        }
    }
    std::set<std::string> seen;
    for (const Value& value : values) {
        if (!seen.insert(value.number.kind() == Json::Kind::Null ? value.text : value.number.scalar()).second) {
            throw place_of(argument).error(in_quotes(value.text) + " is there twice; leave one out");
        }
    }
}

SearchAxis::SearchAxis(const Json& argument, const RunConfig& config, Platforms platforms)
    : place(place_of(argument)),
      knob(path_in(argument), place, config, platforms),
      ladder(knob, values_in(argument), Ladder::Spacing::Finest) {}

}  // namespace tracefab::sweep
