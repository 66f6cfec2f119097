#include "run/guest_options.hpp"

#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "text/shell_words.hpp"

namespace tracefab {
namespace {

std::uint16_t parse_port(const Json& value) {
    const std::uint64_t number = parse_count(value);
    if (number == 0 || number > UINT16_MAX) {
        throw value.error("a port is from 1 to 65535");
    }
    return static_cast<std::uint16_t>(number);
}

}  // namespace

void read_guest_options(const OptionValues& values_of, const std::filesystem::path& folder, guest::Request& request) {
    const auto only = [&values_of](std::string_view name) -> std::optional<Json> {
        const std::vector<Json> values = values_of(name);
        if (values.size() > 1) {
            throw values[1].error("a guest has only one " + std::string(name));
        }
        return values.empty() ? std::nullopt : std::optional(values.front());
    };
    const auto path_of = [&folder](const Json& value) {
        if (value.string().empty()) {
            throw value.error("the name is empty");
        }
        return folder / value.string();
    };
    guest::Supplies& supplies = request.supplies;
    if (const auto version = only("linux")) {
        supplies.release = guest::Release(*version);
    }
    if (const auto kernel = only("kernel")) {
        supplies.kernel = path_of(*kernel);
    }
    if (const auto tree = only("modules")) {
        supplies.module_tree = path_of(*tree);
    }
    for (const Json& module : values_of("module")) {
        supplies.modules.push_back(path_of(module));
    }
    for (const Json& file : values_of("file")) {
        supplies.files.push_back(path_of(file));
    }
    for (const Json& more : values_of("append")) {
        request.kernel_arguments += more.string() + " ";
    }
    if (const auto wanted = only("selftests"); wanted && wanted->boolean()) {
        request.selftests.emplace();
    }
    if (const std::vector<Json> names = values_of("selftest"); !names.empty()) {
        request.selftests = list_of(names, &Json::string);
    }
    if (const auto port = only("gdb")) {
        request.gdb_port = parse_port(*port);
    }
}

std::string shell_command(const std::vector<std::string>& words) {
    std::string command;
    for (const std::string& word : words) {
        command += (words.size() == 1 ? word : single_quoted(word)) + " ";
    }
    command.back() = '\n';
    return command;
}

}  // namespace tracefab
