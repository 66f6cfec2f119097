#include <algorithm>
#include <array>
#include <iostream>

#include "cli/verb.hpp"
#include "config/json_writer.hpp"
#include "config/names.hpp"
#include "os/params.hpp"
#include "platform/identifiers.hpp"
#include "platform/load.hpp"
#include "platform/reference.hpp"
#include "platform/show.hpp"
#include "run/installation.hpp"
#include "tracefab/base/scheduler.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 2> platform_flags{{
    {"json", "", "Print JSON; that of show loads as a platform"},
    {"set", "PATH=VALUE", "show: change a parameter first", 0, true},
}};

std::string list_platforms(const Arguments& arguments) {
    arguments.operands(1);
    arguments.refuse({"set"}, "only `platform show` takes it");
    std::vector<PlatformDescription> platforms;
    for (const std::filesystem::path& file : platform_files(Installation::of_this_program().platforms())) {
        platforms.push_back(load_platform(file));
    }
    return arguments.has("json") ? json_text(platform_list_json(platforms)) : platform_list_text(platforms);
}

std::string show_platform(const Arguments& arguments) {
    const std::vector<std::string>& words = arguments.operands(2);
    if (words.size() < 2) {
        throw InputError("platform show", "name a platform or a file, such as juno");
    }
    Settings settings;
    for (const Json& setting : arguments.values("set")) {
        const Setting& added = settings.emplace_back(parse_setting(setting.string()));
        if (std::find(software_owners.begin(), software_owners.end(), added.owner()) != software_owners.end()) {
            throw added.place.error("a platform has no parameters of the software; give it to `tracefab run`");
        }
    }
    const PlatformDescription platform = load_platform(
        find_platform(Json::from_flag("platform show", words[1]), Installation::of_this_program().platforms()),
        settings);
    return arguments.has("json") ? json_text(platform_json(platform)) : platform_text(platform);
}

std::string describe_types(const Arguments& arguments) {
    arguments.operands(1);
    arguments.refuse({"set", "json"}, "`platform types` takes no option");
    Scheduler scheduler("scheduler");
    const std::array<ExtraParameters, 4> software{
        {{"driver", "The CoreSight drivers", values_of(os::DriverParams{})},
         {"rvtrace", "What the RISC-V driver asks of an encoder; each is also a term of the event",
          values_of(os::RvtraceParams{})},
         {"os", "The rest of the kernel", values_of(os::OsParams{})},
         {"tool", "The perf tool", values_of(os::ToolParams{})}}};
    return reference_markdown(scheduler, software);
}

ExitStatus perform_platform(const Arguments& arguments) {
    const std::vector<std::string>& words = arguments.operands(2);
    const std::string action = words.empty() ? "" : words.front();
    if (action == "list") {
        std::cout << list_platforms(arguments);
    } else if (action == "show") {
        std::cout << show_platform(arguments);
    } else if (action == "types") {
        std::cout << describe_types(arguments);
    } else {
        throw InputError("platform", unknown_name("action", action, Names{"list", "show", "types"}));
    }
    return ExitStatus::Success;
}

}  // namespace

Verb platform_verb() {
    return {.name = "platform",
            .purpose = "List the shipped boards, show one, or describe every type of component",
            .usage = "tracefab platform list | show NAME|FILE | types",
            .example = "tracefab platform show juno",
            .flags = platform_flags,
            .perform = perform_platform};
}

}  // namespace tracefab::cli
