#include "batch/sweep/knob.hpp"

#include <array>
#include <cctype>

#include "config/object_reader.hpp"
#include "platform/description/histograms.hpp"
#include "platform/description/identifiers.hpp"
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

ParameterValues parameters_of(std::string_view owner, const PlatformDescription& platform) {
    for (const ExtraParameters& software : software_parameters()) {
        if (software.owner == owner) {
            return software.defaults;
        }
    }
    const ComponentDescription* component = platform.find(owner);
    return component != nullptr ? component->parameters : ParameterValues{};
}

}  // namespace

Knob::Knob(std::string path, const Place& place, const RunConfig& config, const PlatformDescription& platform)
    : path_(std::move(path)) {
    if (path_.starts_with("session.") && platform.find("session") == nullptr) {
        option_ = &session_option(path_, place, config);
        info_ = option_->info;
        os::OsParams kernel;
        apply_settings(config.settings, "os", kernel);
        page_size_ = kernel.page_size;
    } else {
        look_up(read_settings(Json::object().add(path_, Json(), place)).front(), platform);
    }
}

void Knob::look_up(const Setting& setting, const PlatformDescription& platform) {
    const ComponentDescription* component = platform.find(setting.owner());
    is_frequency_ = setting.owner() == clocks_owner || setting.parameter() == "clock" ||
                    (component != nullptr && setting.parameter() == component->type->second_clock);
    if (is_frequency_) {
        info_ = {.min = 1, .max = ClockDomain::fastest.count()};
    }
    const ParameterValues parameters = parameters_of(setting.owner(), platform);
    if (const ParameterValue* parameter = find_value(parameters, setting.parameter())) {
        info_ = *parameter->info;
    }
}

std::vector<std::string> Knob::words(const Value& value) const {
    if (option_ == nullptr) {
        return {"--set", path_ + "=" + value.text};
    }
    return {std::string(option_->words) + value.text};
}

void Knob::turn(const Value& value, Settings& settings, SessionChanges& session) const {
    if (option_ == nullptr) {
        settings.push_back(parse_setting(path_ + "=" + value.text));
    } else {
        session.*option_->change = Json::from_flag(std::string(option_->place), value.text);
    }
}

Value Knob::read(const Json& text) const {
    const bool names_a_clock = is_frequency_ && std::isalpha(static_cast<unsigned char>(text.string().front())) != 0;
    if (!info_ || names_a_clock || (info_->unit == Unit::Picoseconds && is_histogram(text))) {
        return {text.string(), Json()};
    }
    // A word has many spellings, and no number to tell them by.
    const Value usual = value(amount(text), text.place());
    return {usual.number.kind() == Json::Kind::Null ? usual.text : text.string(), usual.number};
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
