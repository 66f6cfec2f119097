#include <algorithm>
#include <array>
#include <iostream>

#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "host/lists.hpp"
#include "host/replacement.hpp"
#include "platform/description/identifiers.hpp"
#include "platform/description/load.hpp"
#include "platform/device_tree/import.hpp"
#include "platform/device_tree/summary.hpp"
#include "platform/views/dot.hpp"
#include "platform/views/reference.hpp"
#include "platform/views/show.hpp"
#include "run/schemas.hpp"
#include "text/names.hpp"
#include "text/wording.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab::cli {
namespace {

constexpr std::array<Flag, 5> platform_flags{{
    {"json", "", "Print JSON; that of show loads as a platform"},
    {"dot", "", "show: print a graph for Graphviz"},
    {"set", "PATH=VALUE", "show: change a parameter first", 0, true},
    {"output", "FILE", "import: the platform file to write", 'o'},
    {"include-disabled", "", "import: also take the devices whose status is not okay"},
}};

/// For people to read. The other names in a platform are identifiers.
PlatformDescription with_printable_text(PlatformDescription platform) {
    platform.name = printable(platform.name);
    platform.description = printable(platform.description);
    for (ComponentDescription& component : platform.components) {
        component.description = printable(component.description);
    }
    return platform;
}

std::string list_platforms(const Arguments& arguments) {
    arguments.operands(1);
    arguments.refuse({"set"}, "only `platform show` takes it");
    const auto platforms = list_of(platform_files(this_program().platforms()), [](const auto& file) {
        return with_printable_text(load_platform(file, this_program().types));
    });
    return arguments.has("json") ? json_text(platform_list_json(platforms)) : platform_list_text(platforms);
}

std::string show_platform(const Arguments& arguments) {
    const std::vector<std::string>& words = arguments.operands(2);
    if (words.size() < 2) {
        throw InputError("platform show", "name a platform or a file, such as juno");
    }
    if (arguments.has("json")) {
        arguments.refuse({"dot"}, "--json is another format; give one of the two");
    }
    Settings settings;
    for (const Json& setting : arguments.values("set")) {
        const Setting& added = settings.emplace_back(parse_setting(setting.string()));
        if (std::find(software_owners.begin(), software_owners.end(), added.owner()) != software_owners.end()) {
            throw added.place.error("a platform has no parameters of the software; give it to `tracefab run`");
        }
    }
    const PlatformDescription platform =
        load_platform(find_platform(Json::from_flag("platform show", words[1]), this_program().platforms()),
                      this_program().types, settings, this_program().platforms());
    if (arguments.has("json")) {
        return json_text(platform_json(platform));
    }
    const PlatformDescription shown = with_printable_text(platform);
    return arguments.has("dot") ? platform_dot(shown) : platform_text(shown);
}

std::string describe_types(const Arguments& arguments) {
    arguments.operands(1);
    arguments.refuse({"set", "json"}, "`platform types` takes no option");
    Scheduler scheduler("scheduler");
    return reference_markdown(scheduler, this_program().types, software_parameters());
}

std::string import_platform(const Arguments& arguments) {
    const std::vector<std::string>& words = arguments.operands(2);
    arguments.refuse({"set", "json"}, "`platform import` does not take it; edit the file that it writes");
    if (words.size() < 2) {
        throw InputError("platform import", "name a compiled device tree, such as board.dtb");
    }
    const std::optional<Json> output = arguments.value("output");
    if (!output) {
        throw InputError("platform import", "name the file to write, such as -o board.json");
    }
    if (std::error_code ignored; std::filesystem::equivalent(words[1], output->string(), ignored)) {
        throw output->error("this is the device tree itself; name another file, such as board.json");
    }
    const dt::ImportedPlatform imported =
        dt::import_device_tree(words[1], this_program().types, {.include_disabled = arguments.has("include-disabled")});
    replace_file(output->string(), bytes_of(json_text(imported.file)), "board.json");
    print_warnings(imported.warnings);
    return dt::import_summary(imported);
}

ExitStatus perform_platform(const Arguments& arguments) {
    const std::vector<std::string>& words = arguments.operands(2);
    const std::string action = words.empty() ? "" : words.front();
    if (action != "import") {
        arguments.refuse({"output", "include-disabled"}, "only `platform import` takes it");
    }
    if (action != "show") {
        arguments.refuse({"dot"}, "only `platform show` takes it");
    }
    const Names names{"list", "show", "import", "types"};
    const std::array actions{list_platforms, show_platform, import_platform, describe_types};
    std::cout << actions.at(require_known("action", action, names, Place("platform")))(arguments);
    return ExitStatus::Success;
}

}  // namespace

Verb platform_verb() {
    return {.name = "platform",
            .purpose =
                "List the shipped boards, show and draw one, import a device tree, or describe every type of component",
            .usage = "tracefab platform list | show NAME|FILE | import FILE.dtb -o FILE.json | types",
            .example = "tracefab platform show juno",
            .flags = platform_flags,
            .perform = perform_platform};
}

}  // namespace tracefab::cli
