#include "batch/sweep/knob.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

#include "config/object_reader.hpp"
#include "platform/description/histograms.hpp"
#include "platform/description/identifiers.hpp"
#include "platform/description/setting_targets.hpp"
#include "platform/description/values.hpp"
#include "run/schemas.hpp"
#include "software/linux/params.hpp"
#include "text/names.hpp"
#include "tracefab/base/time/clock.hpp"

namespace tracefab::sweep {

struct SessionOption {
    std::string_view path;
    std::string_view words;  ///< What goes before the value.
    std::string_view place;  ///< As errors call that flag.
    std::optional<Json> SessionChanges::*change;
    std::optional<ParameterInfo> info;
    bool is_of_sysfs = false;
};

namespace {

/// Their upper limits depend on the platform, so each point checks its own.
constexpr ParameterInfo any_above(Unit unit, std::uint64_t least, bool power_of_two = false, std::uint64_t step = 1) {
    return {.unit = unit, .min = least, .max = 1ULL << 62U, .power_of_two = power_of_two, .multiple_of = step};
}

constexpr std::string_view aux_size_path = "session.aux_size";
constexpr std::uint64_t smallest_page = 4 * kibibyte;
constexpr std::array<SessionOption, 8> session_options{{
    {aux_size_path, "--mmap-pages=,", "-m", &SessionChanges::aux_size, any_above(Unit::Size, smallest_page, true)},
    {"session.buffer_size", "--buffer-size=", "--buffer-size", &SessionChanges::buffer_size,
     any_above(Unit::Size, smallest_page, false, smallest_page), true},
    {"session.poll_every", "--poll-every=", "--poll-every", &SessionChanges::poll_every,
     any_above(Unit::Picoseconds, 1)},
    {"session.snapshot_every", "--snapshot-every=", "--snapshot-every", &SessionChanges::snapshot_every,
     any_above(Unit::Picoseconds, 1)},
    {"session.count", "--count=", "-c", &SessionChanges::count, any_above(Unit::Count, 1)},
    {"session.freq", "--freq=", "-F", &SessionChanges::frequency, any_above(Unit::Count, 1)},
    {"session.event", "--event=", "-e", &SessionChanges::events},
    {"session.cpus", "--cpu=", "-C", &SessionChanges::cpus},
}};

const SessionOption& session_option(const std::string& path, const Place& place, const RunConfig& config) {
    const SessionOption& option = session_options[require_known(
        "option of the session", path, names_of(session_options, &SessionOption::path), place)];
    if (config.script || config.guest ||
        option.is_of_sysfs != std::holds_alternative<os::SysfsRequest>(config.session)) {
        throw place.error(path + " needs a config with a " + (option.is_of_sysfs ? "sysfs" : "perf") + " session");
    }
    return option;
}

/// What a parameter or a clock takes.
struct Rules {
    std::optional<ParameterInfo> info;  ///< None if it takes names.
    bool is_frequency = false;
};

Rules rules_of(const Setting& exact, const PlatformDescription& platform) {
    const ComponentDescription* component = platform.find(exact.owner());
    if (exact.owner() == clocks_owner || exact.parameter() == "clock" ||
        (component != nullptr && exact.parameter() == component->type->second_clock)) {
        return {ParameterInfo{.min = 1, .max = ClockDomain::fastest.count()}, true};
    }
    static const std::vector<ExtraParameters> software = software_parameters();
    const ExtraParameters* owner =
        first_where(software, [&exact](const auto& each) { return each.owner == exact.owner(); });
    const ParameterValue* parameter = nullptr;
    if (component != nullptr || owner != nullptr) {
        parameter = find_value(component != nullptr ? component->parameters : owner->defaults, exact.parameter());
    }
    return parameter != nullptr ? Rules{*parameter->info} : Rules{};
}

/// What both allow.
Rules both(Rules one, const Rules& other) {
    if (!one.info || !other.info || one.is_frequency != other.is_frequency || one.info->unit != other.info->unit ||
        !std::ranges::equal(one.info->choices, other.info->choices)) {
        return {};
    }
    ParameterInfo& info = *one.info;
    if (other.info->min > info.min) {
        info.min = other.info->min;
        info.why_min = other.info->why_min;
    }
    info.max = std::min(info.max, other.info->max);
    info.power_of_two = info.power_of_two || other.info->power_of_two;
    info.multiple_of = std::lcm(info.multiple_of, other.info->multiple_of);
    info.may_be_never = info.may_be_never && other.info->may_be_never;
    return one;
}

}  // namespace

Knob::Knob(std::string path, const Place& place, const RunConfig& config, Platforms platforms)
    : path_(std::move(path)), place_(place) {
    if (is_platform()) {
        return;
    }
    if (path_.starts_with("session.") && platforms.front().find("session") == nullptr) {
        option_ = &session_option(path_, place, config);
        info_ = option_->info;
        os::OsParams kernel;
        apply_settings(config.settings, "os", kernel);
        page_size_ = kernel.page_size;
    } else {
        look_up(read_settings(Json::object().add(path_, Json(), place)).front(), platforms);
    }
}

void Knob::look_up(const Setting& setting, Platforms platforms) {
    std::optional<Rules> rules;
    for (const PlatformDescription& platform : platforms) {
        is_named_value_ = is_named_value_ || sets_named_value(setting, platform);
        for (const std::string& target : targets_of(setting, platform)) {
            const Rules own = rules_of({target}, platform);
            rules = rules ? both(*rules, own) : own;
            targets_.insert(target);
        }
    }
    if (!rules) {
        check_path(setting, platforms.front());
        throw setting.place.error("this would change nothing, since no parameter refers to that value");
    }
    info_ = rules->info;
    is_frequency_ = rules->is_frequency;
}

std::vector<std::string> Knob::words(const Value& value) const {
    if (is_platform()) {
        return {"--platform=" + value.text};
    }
    if (option_ == nullptr) {
        return {"--set", path_ + "=" + value.text};
    }
    return {std::string(option_->words) + value.text};
}

void Knob::turn(const Value& value, RunConfig& config, SessionChanges& session) const {
    if (is_platform()) {
        config.platform = Json::from_flag("--vary platform", value.text);
        config.platform_relative_to.clear();
    } else if (option_ == nullptr) {
        config.settings.push_back(parse_setting(path_ + "=" + value.text));
    } else {
        session.*option_->change = Json::from_flag(std::string(option_->place), value.text);
    }
}

Value Knob::read(const Json& text) const {
    const bool names_a_clock = is_frequency_ && std::isalpha(static_cast<unsigned char>(text.string().front())) != 0;
    if (!info_ || names_a_clock || referred_name(text) || (info_->unit == Unit::Picoseconds && is_histogram(text))) {
        return {text.string(), Json()};
    }
    // A word has many spellings, and no number to tell them by.
    Value result = value(amount(text), text.place());
    if (result.number.kind() != Json::Kind::Null) {
        result.text = text.string();
    }
    return result;
}

std::string_view Knob::unit() const {
    if (is_frequency_) {
        return "hertz";
    }
    switch (info_ ? info_->unit : Unit::Count) {
        case Unit::Size: return "bytes";
        case Unit::Bits: return "bits";
        case Unit::Cycles: return "cycles";
        case Unit::Picoseconds: return "nanoseconds";
        default: return "";
    }
}

std::uint64_t Knob::amount(const Json& text) const {
    if (is_frequency_) {
        return parse_frequency(text).count();
    }
    if (const auto pages = path_ == aux_size_path ? os::parse_pages(text, page_size_) : std::nullopt) {
        return *pages * page_size_;
    }
    const Setting setting{.path = path_};
    return parse_value(setting.owner(),
                       {.name = setting.parameter(),
                        .unit = info_->unit,
                        .max = UINT64_MAX,
                        .choices = info_->choices,
                        .may_be_never = info_->may_be_never},
                       text);
}

Value Knob::value(std::uint64_t amount, const Place& place) const {
    if (const std::optional<std::string> reason = objection(*info_, amount)) {
        throw place.error(path_ + ": " + *reason + (is_frequency_ ? " Hz" : ""));
    }
    Value result{is_frequency_ ? format_frequency(Frequency{amount}) : format_value(*info_, amount), amount};
    switch (info_->unit) {
        case Unit::Bits:
        case Unit::Cycles: result.text = std::to_string(amount); break;
        case Unit::Picoseconds:
        case Unit::Ratio: result.number = value_as_json({.unit = Unit::Ratio}, amount); break;
        case Unit::Switch:
        case Unit::Choice: result.number = Json(); break;
        default: break;
    }
    if (info_->may_be_never && amount == Time::never().count()) {
        result.number = Json();
    }
    std::erase(result.text, ' ');
    return result;
}

std::vector<std::uint64_t> Knob::round_amounts() const {
    if (is_frequency_ || info_->unit == Unit::Picoseconds) {
        return {1, 1'000, 1'000'000, 1'000'000'000, 1'000'000'000'000};
    }
    if (info_->unit == Unit::Size) {
        return {1, 1ULL << 10U, 1ULL << 20U, 1ULL << 30U};
    }
    return info_->unit == Unit::Ratio ? std::vector<std::uint64_t>{1, 10, 100, 1000} : std::vector<std::uint64_t>{1};
}

std::uint64_t Knob::resolution() const {
    if (is_frequency_) {
        return megahertz(1).count();
    }
    return info_->unit == Unit::Picoseconds ? nanoseconds(1).count() : 1;
}

}  // namespace tracefab::sweep
