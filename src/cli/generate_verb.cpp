#include <array>
#include <iostream>

#include "cli/documents.hpp"
#include "cli/program.hpp"
#include "config/json_writer.hpp"
#include "config/quantities.hpp"
#include "run/schemas.hpp"

namespace tracefab::cli {
namespace {

ExitStatus perform_generate(const Arguments& arguments) {
    using Maker = std::string (*)();
    static constexpr std::array<std::string_view, 5> names{"platform-schema", "config-schema", "man", "bash-completion",
                                                           "command-line"};
    static constexpr std::array<Maker, names.size()> makers{
        [] { return json_text(platform_schema(this_program().types)); }, [] { return json_text(config_schema()); },
        [] { return man_page(all_verbs()); }, [] { return bash_completion(all_verbs()); },
        [] { return command_line_markdown(all_verbs()); }};
    const std::vector<std::string>& words = arguments.operands(1);
    std::cout << makers.at(
        parse_choice(Json::from_flag("generate", words.empty() ? "" : words.front()), names, "document"))();
    return ExitStatus::Success;
}

}  // namespace

Verb generate_verb() {
    return {.name = "generate",
            .purpose = "Print a JSON Schema for editors, the man page, or completion for bash",
            .usage = "tracefab generate platform-schema | config-schema | man | bash-completion | command-line",
            .example = "tracefab generate platform-schema",
            .perform = perform_generate};
}

}  // namespace tracefab::cli
