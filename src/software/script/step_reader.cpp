#include "software/script/step_reader.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "config/quantities.hpp"
#include "platform/description/power_switches.hpp"
#include "software/script/sink_reader.hpp"

namespace tracefab::script {
namespace {

// What Linux allows for most waits.
constexpr Time default_budget = microseconds(100);
constexpr Time default_poll_interval = microseconds(1);
constexpr Time longest_delay = seconds(1'000'000);
constexpr std::size_t longest_name = 100;

template <class Check>
void check_if_known(Check&& check) {
    try {
        check();
    } catch (const NotYetKnown&) {
        // It is checked when it runs.
    }
}

}  // namespace

bool StepReader::is_on(std::string_view key) const {
    return step_.find(key) != nullptr && parse_switch(follow(*step_.find(key)));
}

std::string StepReader::text_of(std::string_view key) const {
    const Json* written = step_.find(key);
    if (written == nullptr) {
        return "";
    }
    const std::string& text = follow(*written).string();
    if (text.empty() || text.size() > longest_name) {
        throw written->error(fmt::format("a name has from 1 to {} characters", longest_name));
    }
    return text;
}

Time StepReader::time_of(std::string_view key, Time otherwise) const {
    const Json* written = step_.find(key);
    const Time time = written != nullptr ? parse_time(follow(*written)) : otherwise;
    if (time > longest_delay) {
        throw written->error("this is too long; write at most 1000000 s");
    }
    return time;
}

Target StepReader::target_of(const Json& written, Access refused) const {
    Target target = map_.target(written, scope_);
    target.bytes = width_of(step_, scope_, target.bytes);
    if (target.access == refused) {
        const Location location = map_.locate(target, {});
        throw written.error(fmt::format("{} cannot be {}; to try all the same, write {}.{:#x}", map_.name_of(location),
                                        refused == Access::ReadOnly ? "written" : "read", location.component->name,
                                        location.offset()));
    }
    check_if_known([&] { map_.locate(target, {}); });
    return target;
}

WantedBits StepReader::wanted_bits(const Target& target) const {
    const bool has_value = step_.find("value") != nullptr;
    if (!has_value &&
        (step_.find("mask") != nullptr || (step_.find("set") == nullptr && step_.find("clear") == nullptr))) {
        throw step_.error(R"(say which bits are meant: "set", "clear", or a "value" with or without a "mask")");
    }
    WantedBits bits{.value = Expression::of_key(step_, "value", scope_, 0),
                    .mask = Expression::of_key(step_, "mask", scope_, has_value ? ~0ULL : 0),
                    .set = Expression::of_key(step_, "set", scope_, 0),
                    .clear = Expression::of_key(step_, "clear", scope_, 0)};
    check_if_known([&] { bits.evaluate({}, target.bytes); });
    return bits;
}

Step::Action StepReader::write() const {
    const ObjectReader keys(step_, {"write", "value", "width"});
    Write action{target_of(keys.get("write"), Access::ReadOnly), Expression(keys.get("value"), scope_)};
    check_if_known([&] { action.value.evaluate({}, action.target.bytes); });
    return action;
}

Step::Action StepReader::modify() const {
    const ObjectReader keys(step_, {"modify", "set", "clear", "value", "mask", "width"});
    target_of(keys.get("modify"), Access::WriteOnly);
    const Target target = target_of(keys.get("modify"), Access::ReadOnly);
    return Modify{target, wanted_bits(target)};
}

Step::Action StepReader::read() const {
    const ObjectReader keys(step_, {"read", "into", "width"});
    Read action{target_of(keys.get("read"), Access::WriteOnly), text_of("into")};
    if (const Json* name = keys.find("into")) {
        action.variable = scope_.declare_variable(follow(*name));
    }
    return action;
}

Step::Action StepReader::expect() const {
    const ObjectReader keys(step_, {"expect", "set", "clear", "value", "mask", "width"});
    const Target target = target_of(keys.get("expect"), Access::WriteOnly);
    return Expect{target, wanted_bits(target)};
}

Step::Action StepReader::poll() const {
    static constexpr std::array<std::string_view, 2> sequels{"fail", "continue"};
    const ObjectReader keys(step_, {"poll", "set", "clear", "value", "mask", "name", "budget", "every", "on_timeout"});
    const Target target = target_of(keys.get("poll"), Access::WriteOnly);
    if (target.bytes != sizeof(std::uint32_t)) {
        throw keys.get("poll").error("a poll reads 32 bits; give the offset of one half of this register");
    }
    check_if_known([&] { map_.locate_register(target, {}); });
    const Json* sequel = keys.find("on_timeout");
    return Poll{
        .target = target,
        .bits = wanted_bits(target),
        .name = text_of("name"),
        .budget = time_of("budget", default_budget),
        .every = time_of("every", default_poll_interval),
        .carries_on = sequel != nullptr && sequels[parse_choice(follow(*sequel), sequels, "choice")] == "continue"};
}

Step::Action StepReader::delay() const {
    const ObjectReader keys(step_, {"delay"});
    return Delay{time_of("delay", {})};
}

Step::Action StepReader::barrier() const {
    // In the order of Barrier.
    static constexpr std::array<std::string_view, 3> names{"isb", "dsb", "tsb"};
    const ObjectReader keys(step_, {"barrier"});
    return ExecuteBarrier{static_cast<Barrier>(parse_choice(follow(keys.get("barrier")), names, "barrier"))};
}

Step::Action StepReader::power_switch() const {
    const ObjectReader keys(step_, {"switch", "to"});
    return read_switch(follow(keys.get("switch")), follow(keys.get("to")), map_.description());
}

Step::Action StepReader::signal() const {
    const ObjectReader keys(step_, {"signal"});
    return Signal{text_of("signal")};
}

Step::Action StepReader::wait() const {
    const ObjectReader keys(step_, {"wait"});
    return AwaitSignal{text_of("wait")};
}

Step::Action StepReader::fill() const {
    Fill action(step_, scope_);
    check_if_known([&] { action.patterns({}, map_); });
    return action;
}

Step::Action StepReader::run() const {
    const Json& count = ObjectReader(step_, {"run"}).get("run");
    const std::string& text = follow(count).scalar();
    if (lower_case(text) == "all") {
        return RunWorkload{Expression(~0ULL)};
    }
    if (text.find_first_of("0123456789$") == std::string::npos) {
        throw count.error(R"(write "all", or a number of instructions)");
    }
    return RunWorkload{Expression(count, scope_)};
}

Step::Action StepReader::message() const {
    const ObjectReader keys(
        step_, {"message", "stm", "channel", "width", "guaranteed", "marked", "timestamp", "count", "step", "every"});
    const std::string word = lower_case(follow(keys.get("message")).scalar());
    const stp::Kind kind = word == "flag" ? stp::Kind::Flag : word == "trigger" ? stp::Kind::Trigger : stp::Kind::Data;
    const std::uint64_t bits = keys.find("width") != nullptr ? parse_count(follow(keys.get("width"))) : 32;
    if (!std::has_single_bit(bits) || bits < 8 || bits > 64) {
        throw keys.get("width").error("the width is in bits; write 8, 16, 32 or 64");
    }
    if (kind != stp::Kind::Data && is_on("marked")) {
        throw keys.get("marked").error("only data can be marked");
    }
    Send action{.stm = &map_.stm(keys.find("stm"), scope_),
                .port = {.kind = kind,
                         .is_marked = is_on("marked"),
                         .has_timestamp = is_on("timestamp"),
                         .is_guaranteed = is_on("guaranteed")},
                .channel = Expression::of_key(step_, "channel", scope_, 0),
                .bytes = static_cast<unsigned>(bits / 8),
                .value = kind == stp::Kind::Data ? Expression(keys.get("message"), scope_) : Expression(),
                .increment = Expression::of_key(step_, "step", scope_, 0),
                .count = Expression::of_key(step_, "count", scope_, 1),
                .every = time_of("every", {})};
    check_if_known([&] { action.address({}); });
    check_if_known([&] { action.value.evaluate({}, action.bytes); });
    return action;
}

If::Condition StepReader::condition() const {
    if (std::ranges::any_of(std::array{"set", "clear", "value", "mask"},
                            [this](const char* key) { return step_.find(key) != nullptr; })) {
        const ObjectReader keys(step_, {"if", "set", "clear", "value", "mask", "width", "then", "else"});
        const Target target = target_of(keys.get("if"), Access::WriteOnly);
        return If::HasBits{target, wanted_bits(target)};
    }
    const ObjectReader keys(step_, {"if", "equals", "below", "set", "clear", "value", "then", "else"});
    if (follow(keys.get("if")).scalar().find('.') != std::string::npos) {
        throw step_.error(R"(say which bits are meant: "set", "clear", or a "value" with or without a "mask")");
    }
    const auto optional = [&](std::string_view key) {
        return keys.find(key) != nullptr ? std::optional(Expression(keys.get(key), scope_)) : std::nullopt;
    };
    return If::Compares{Expression(keys.get("if"), scope_), optional("equals"), optional("below")};
}

std::string StepReader::file_name(const Json& written) const {
    constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-.";
    std::string name = text_of("dump");
    if (!name.ends_with(".bin") || name.find_first_of(".-") == 0 ||
        lower_case(name).find_first_not_of(plain) != std::string::npos) {
        throw written.error(R"(a dump goes into --out; give a plain name that ends in .bin, such as "trace.bin")");
    }
    for (const ComponentDescription& each : map_.description().components) {
        if (each.type->store == Store::Pins && name == each.name + ".bin") {
            throw written.error("that file is for the pins of " + each.name + "; choose another name");
        }
    }
    return name;
}

Step::Action StepReader::dump() const {
    if (const Json* name = step_.find("sink")) {
        const ObjectReader keys(step_, {"dump", "sink", "rrd"});
        const ComponentDescription& sink = map_.component(*name, scope_);
        if (!can_dump(*sink.type)) {
            throw name->error(
                sink.name + " has no buffer that a dump can read; name an ETR, ETF, ETB, TRBE or RAM sink" +
                (sink.type->store == Store::Pins ? ". Its pins go to " + sink.name + ".bin with no dump" : ""));
        }
        return DumpSink{file_name(keys.get("dump")), &sink, is_on("rrd")};
    }
    const ObjectReader keys(step_, {"dump", "sink", "address", "size", "trace"});
    if (keys.find("address") == nullptr) {
        throw step_.error(R"(say what to dump: a "sink", or an "address" and a "size")");
    }
    DumpMemory action{file_name(keys.get("dump")), Expression(keys.get("address"), scope_),
                      Expression(keys.get("size"), scope_), is_on("trace")};
    check_if_known([&] { action.range({}, map_); });
    return action;
}

}  // namespace tracefab::script
