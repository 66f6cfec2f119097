// What is made from the declarations of verbs and flags.
#pragma once

#include <span>
#include <string>

#include "cli/verb.hpp"

namespace tracefab::cli {

std::string verb_help(const Verb& verb);
std::string command_line_markdown(std::span<const Verb> verbs);
std::string man_page(std::span<const Verb> verbs);
std::string bash_completion(std::span<const Verb> verbs);

}  // namespace tracefab::cli
