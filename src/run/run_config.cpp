#include "run/run_config.hpp"

#include <fmt/ranges.h>

#include "config/json_syntax.hpp"
#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "run/config_keys.hpp"
#include "run/guest_options.hpp"
#include "workload/capture/capture.hpp"

namespace tracefab {
namespace {

constexpr std::uint64_t config_format = 1;

std::optional<Json> optional_copy(const Json* value) {
    return value != nullptr ? std::optional(*value) : std::nullopt;
}

bool is_on(const Json* value) {
    return value != nullptr && parse_switch(*value);
}

/// A list may be given as its only element.
std::vector<Json> one_or_more(const Json* value) {
    if (value == nullptr) {
        return {};
    }
    return value->kind() == Json::Kind::Array ? value->elements() : std::vector{*value};
}

os::SessionRequest read_session(const Json& session, const std::filesystem::path& folder) {
    if (is_on(session.find("sysfs"))) {
        const ObjectReader keys(session, names_of(sysfs_keys));
        const Json* sources = keys.find("sources");
        return os::SysfsRequest{.sink = keys.get("sink"),
                                .sources = sources != nullptr ? sources->elements() : std::vector<Json>{},
                                .buffer_size = optional_copy(keys.find("buffer_size")),
                                .flush_at = optional_copy(keys.find("flush_at")),
                                .stop_on_flush = optional_copy(keys.find("stop_on_flush"))};
    }
    if (const Json* sink = session.find("sink")) {
        throw sink->error(R"("sink" needs "sysfs": true; for perf, name it in the event: cs_etm/@NAME/u)");
    }
    const ObjectReader keys(session, names_of(perf_keys));
    os::PerfRequest request{.per_thread = is_on(keys.find("per_thread")),
                            .aux_size = optional_copy(keys.find("aux_size")),
                            .all_cpus = is_on(keys.find("all_cpus")),
                            .sample_times = is_on(keys.find("timestamp")),
                            .cpus = optional_copy(keys.find("cpus")),
                            .filter = {one_or_more(keys.find("filter")), folder},
                            .drain = {.snapshot = optional_copy(keys.find("snapshot")),
                                      .snapshot_every = optional_copy(keys.find("snapshot_every")),
                                      .snapshot_at = optional_copy(keys.find("snapshot_at")),
                                      .poll_every = optional_copy(keys.find("poll_every")),
                                      .count_only = is_on(keys.find("count_only"))},
                            .samples = {.count = optional_copy(keys.find("count")),
                                        .frequency = optional_copy(keys.find("freq")),
                                        .call_graph = optional_copy(keys.find("call_graph"))}};
    request.set_events(one_or_more(keys.find("event")));
    return request;
}

void read_sessions(const Json& value, const std::filesystem::path& folder, RunConfig& config) {
    const std::vector<Json> sessions = one_or_more(&value);
    if (sessions.empty() || sessions.size() > 8) {
        throw value.error("list from 1 to 8 sessions");
    }
    config.session = read_session(sessions.front(), folder);
    for (const Json& other : std::span(sessions).subspan(1)) {
        config.other_sessions.push_back(read_session(other, folder));
    }
}

void read_workload(const ObjectReader& keys, const std::filesystem::path& folder, RunConfig& config) {
    const Json* recording = keys.find("workload");
    const Json* program = keys.find("program");
    if (recording != nullptr && program != nullptr) {
        throw program->error(R"(give "workload" or "program", not both)");
    }
    if (recording != nullptr) {
        const std::filesystem::path file = folder / recording->string();
        if (std::error_code ignored; !std::filesystem::exists(file, ignored)) {
            throw recording->error("there is no file " + file.string() + "; paths are relative to this config");
        }
        config.workload = file;
    } else if (program != nullptr) {
        RunConfig::Command command = list_of(program->elements(), &Json::scalar);
        if (command.empty()) {
            throw program->error(R"(name a program and its arguments, such as ["./sort", "1000"])");
        }
        command.front() = (folder.empty() ? "." : folder) / command.front();
        config.workload = command;
    }
    if (const Json* sysroot = keys.find("sysroot")) {
        config.sysroot = folder / sysroot->string();
    }
    if (const Json* variables = keys.find("env")) {
        if (program == nullptr) {
            throw variables->error(R"(it is for a "program", which this config lacks)");
        }
        for (const Json& variable : variables->elements()) {
            set_variable(config.environment, variable);
        }
    }
}

guest::Request read_guest(const Json& object, const std::filesystem::path& folder) {
    Names known = names_of(guest_keys);
    known.insert(known.end(), keys_in_either_place.begin(), keys_in_either_place.end());
    const ObjectReader keys(object, known);
    guest::Request request;
    read_guest_options([&keys](std::string_view key) { return one_or_more(keys.find(key)); }, folder, request);
    if (const Json* junit = keys.find("junit")) {
        if (!request.selftests || !lower_case(junit->string()).ends_with(".xml")) {
            throw junit->error(R"(it needs "selftests", and a name that ends in .xml)");
        }
        request.junit = folder / junit->string();
    }
    if (request.selftests && keys.find("command") == nullptr) {
        return request;
    }
    const Json& command = keys.get("command");
    const std::vector<std::string> words = list_of(one_or_more(&command), &Json::scalar);
    if (words.empty() || trimmed(words.front()).empty()) {
        throw command.error("give a line for the shell, or a list of a program and its arguments");
    }
    request.supplies.command = shell_command(words);
    return request;
}

/// The root, with those keys of its "linux" that could have stood beside that.
Json with_keys_of_guest(const Json& root) {
    Json all = root;
    if (const Json* guest = root.find("linux")) {
        for (const JsonMember& member : guest->members()) {
            if (std::ranges::count(keys_in_either_place, member.key) == 0) {
                continue;
            }
            if (root.find(member.key) != nullptr) {
                throw member.place.error(in_quotes(member.key) + R"( is both in "linux" and beside it; remove one)");
            }
            all.add(member.key, member.value, member.place);
        }
    }
    return all;
}

std::vector<std::string> keys_that_ask(const Json& root) {
    std::vector<std::string> keys;
    for (const JsonMember& member : root.members()) {
        const bool is_off = member.value.kind() == Json::Kind::Boolean && !member.value.boolean();
        if (!is_off && member.key != "$schema" && member.key != "format" && member.key != "description") {
            keys.push_back(member.key);
        }
    }
    return keys;
}

void refuse_beside(const ObjectReader& keys, std::string_view replacement, std::span<const std::string_view> others) {
    for (const std::string_view key : others) {
        if (const Json* value = keys.find(key)) {
            throw value->error(fmt::format("{} is for the Linux model, which {} replaces; remove one", in_quotes(key),
                                           in_quotes(replacement)));
        }
    }
}

std::size_t parse_repeat(const Json& value) {
    const std::uint64_t count = parse_count(value);
    if (count == 0 || count > 100) {
        throw value.error("a workload can be run from 1 to 100 times");
    }
    return count;
}

Time parse_limit(const Json& value) {
    const Time limit = parse_time(value);
    if (limit == Time{} || limit > seconds(1'000'000)) {
        throw value.error("the time must be more than 0 and at most 1000000 s");
    }
    return limit;
}

}  // namespace

void SessionChanges::apply_to(os::SessionRequest& session) const {
    const auto change = [](std::optional<Json>& option, const std::optional<Json>& value) {
        option = value ? value : option;
    };
    if (auto* sysfs = std::get_if<os::SysfsRequest>(&session)) {
        change(sysfs->buffer_size, buffer_size);
        return;
    }
    auto& perf = std::get<os::PerfRequest>(session);
    if (events) {
        perf.set_events(one_or_more(&*events));
    }
    change(perf.aux_size, aux_size);
    change(perf.cpus, cpus);
    if (count || frequency) {
        perf.samples.count = count;
        perf.samples.frequency = frequency;
    }
    if (poll_every || snapshot || snapshot_every || snapshot_at) {
        perf.drain.poll_every = poll_every;
    }
    if (poll_every || snapshot) {
        perf.drain.snapshot = snapshot;
    }
    if (poll_every || snapshot_every || snapshot_at) {
        perf.drain.snapshot_every = snapshot_every;
        perf.drain.snapshot_at = snapshot_at;
    }
}

void RunConfig::warn_of_keys(const Names& idle, std::string_view reason) {
    std::vector<std::string> named;
    for (const std::string& key : keys) {
        if (std::ranges::count(idle, key) != 0) {
            named.push_back(in_quotes(key));
        }
    }
    if (!named.empty()) {
        warnings.push_back(fmt::format("the config's {} {} no effect, since {}", fmt::join(named, ", "),
                                       named.size() == 1 ? "has" : "have", reason));
    }
}

RunConfig read_run_config(const std::filesystem::path& file) {
    const Json written = read_json(file);
    check_format(written, config_format);
    const Json root = with_keys_of_guest(written);
    if (root.find("steps") != nullptr || root.find("cpus") != nullptr) {
        throw root.error(
            R"(this is a script, not a config; give it to --script, or put it under "script" in a config)");
    }
    if (root.find("programs") != nullptr) {
        throw root.error("this is a workload script, not a config; give it to --workload");
    }
    const ObjectReader keys(root, names_of(config_keys));
    const std::filesystem::path folder = file.parent_path();
    RunConfig config{.platform = optional_copy(keys.find("platform")),
                     .platform_relative_to = folder,
                     .timing = is_on(keys.find("timing")),
                     .verify = is_on(keys.find("verify")),
                     .lockstep = is_on(keys.find("lockstep")),
                     .register_log = is_on(keys.find("reg_log")),
                     .timeline = is_on(keys.find("timeline")),
                     .truth = is_on(keys.find("truth")),
                     .waves = {one_or_more(keys.find("waves")), optional_copy(keys.find("waves_window"))}};
    config.keys = keys_that_ask(root);
    if (const Json* guest = keys.find("linux")) {
        refuse_beside(keys, "linux", keys_without_guest);
        config.guest = read_guest(*guest, folder);
    }
    read_workload(keys, folder, config);
    if (const Json* settings = keys.find("set")) {
        config.settings = read_settings(*settings);
    }
    if (const Json* schedule = keys.find("schedule")) {
        config.schedule = read_schedule(*schedule);
    }
    if (const Json* session = keys.find("session")) {
        read_sessions(*session, folder, config);
    }
    if (const Json* script = keys.find("script")) {
        refuse_beside(keys, "script", Names{"session", "repeat", "for"});
        config.script = script::read_source(*script, file);
    }
    if (const Json* out = keys.find("out")) {
        config.out = folder / out->string();
    }
    read_numbers([&keys](std::string_view key) { return optional_copy(keys.find(key)); }, config);
    if (const Json* expect = keys.find("expect")) {
        config.expectations = Expectations(*expect);
    }
    return config;
}

std::uint32_t parse_seed(const Json& value) {
    const std::uint64_t seed = parse_count(value);
    if (seed > UINT32_MAX) {
        throw value.error("a seed is from 0 to " + std::to_string(UINT32_MAX));
    }
    return static_cast<std::uint32_t>(seed);
}

void read_numbers(const std::function<std::optional<Json>(std::string_view)>& find, RunConfig& config) {
    if (const auto limit = find("limit")) {
        config.limit = parse_limit(*limit);
    }
    if (const auto duration = find("for")) {
        config.duration = parse_limit(*duration);
    }
    if (const auto repeat = find("repeat")) {
        config.repeat = parse_repeat(*repeat);
    }
    if (const auto seed = find("shuffle")) {
        config.shuffle_seed = parse_count(*seed);
    }
    if (const auto seed = find("seed")) {
        config.seed = parse_seed(*seed);
    }
}

}  // namespace tracefab
