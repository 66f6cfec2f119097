#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cctype>

#include "host/lists.hpp"
#include "text/names.hpp"

namespace tracefab::cli {
namespace {

namespace po = boost::program_options;

std::string spelling(const Flag& flag) {
    return flag.letter != 0 ? std::string{'-', flag.letter} : "--" + std::string(flag.name);
}

std::vector<po::option> parse_words(std::span<const Flag> flags, const std::vector<std::string>& words) {
    po::options_description known;
    known.add_options()("help,h", "");
    for (const Flag& flag : flags) {
        const std::string names = std::string(flag.name) + (flag.letter != 0 ? std::string{',', flag.letter} : "");
        if (flag.value.empty()) {
            known.add_options()(names.c_str(), "");
        } else {
            known.add_options()(names.c_str(), po::value<std::string>(), "");
        }
    }
    try {
        // An abbreviation that worked today could become ambiguous tomorrow.
        const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
        return po::command_line_parser(words).options(known).style(style).allow_unregistered().run().options;
    } catch (const po::error& error) {
        throw InputError("command line", error.what());
    }
}

InputError unknown_flag(std::span<const Flag> flags, const po::option& option) {
    const auto spellings = list_of(listed(flags), [](const Flag& flag) { return "--" + std::string(flag.name); });
    const std::string word = option.original_tokens.front();
    const auto nearest = nearest_name(word.substr(0, word.find('=')), Names(spellings.begin(), spellings.end()));
    return {"command line", "unknown option " + in_quotes(word) +
                                (nearest ? "; did you mean " + std::string(*nearest) + "?" : "; see --help")};
}

/// The parser takes the next word for a flag's value even if that word is a flag.
bool swallowed_a_flag(const po::option& option) {
    const std::string& value = option.value.front();
    return option.original_tokens.size() > 1 && value.size() > 1 && value.front() == '-' &&
           std::isdigit(static_cast<unsigned char>(value[1])) == 0;
}

/// Whether the next word is the value of this one, which may be several letters, as in -ae.
bool awaits_value(std::span<const Flag> flags, std::string_view word) {
    if (word.starts_with("--")) {
        const auto flag = std::ranges::find(flags, word.substr(2), &Flag::name);
        return flag != flags.end() && !flag->value.empty() && !flag->value.starts_with('[');
    }
    for (std::size_t at = 1; at < word.size(); ++at) {
        const auto flag = std::ranges::find(flags, word[at], &Flag::letter);
        if (flag != flags.end() && !flag->value.empty()) {
            return at + 1 == word.size() && !flag->value.starts_with('[');
        }
    }
    return false;
}

}  // namespace

Arguments::Arguments(std::span<const Flag> flags, std::span<const std::string> words, CommandTest begins_command) {
    auto separator = words.begin();
    for (bool is_value = false; separator != words.end() && *separator != "--"; ++separator) {
        const bool is_flag = separator->starts_with('-');
        if (!is_value && !is_flag && begins_command != nullptr && begins_command(*separator)) {
            break;
        }
        is_value = !is_value && is_flag && awaits_value(flags, *separator);
    }
    if (separator != words.end()) {
        command_.emplace(*separator == "--" ? separator + 1 : separator, words.end());
    }
    std::vector<std::string> options(words.begin(), separator);
    std::erase_if(options, [&](const std::string& word) { return take_optional_value(flags, word); });
    for (const po::option& option : parse_words(flags, options)) {
        if (option.position_key >= 0) {
            operands_.push_back(option.value.front());
            continue;
        }
        if (option.unregistered) {
            throw unknown_flag(flags, option);
        }
        std::vector<Json>& values = values_[option.string_key];
        const auto flag = std::ranges::find(flags, option.string_key, &Flag::name);
        if (!option.value.empty()) {
            values.push_back(Json::from_flag(spelling(*flag), option.value.front()));
            if (swallowed_a_flag(option)) {
                throw values.back().error(fmt::format("it needs {}, but {} follows; if that is meant, write --{}=VALUE",
                                                      flag->value, in_quotes(option.value.front()), flag->name));
            }
            if (values.size() > 1 && !flag->repeats) {
                throw values.back().error("it can be given only once");
            }
        }
    }
}

bool Arguments::take_optional_value(std::span<const Flag> flags, const std::string& word) {
    for (const Flag& flag : flags) {
        const std::string name = "--" + std::string(flag.name);
        const bool is_long = word == name || word.starts_with(name + "=");
        if (flag.value.starts_with('[') && (is_long || (flag.letter != 0 && word.starts_with(spelling(flag))))) {
            const std::size_t value = std::min(word.size(), is_long ? name.size() + 1 : spelling(flag).size());
            if (!values_.try_emplace(std::string(flag.name), 1, Json::from_flag(spelling(flag), word.substr(value)))
                     .second) {
                throw InputError(spelling(flag), "it can be given only once");
            }
            return true;
        }
    }
    return false;
}

std::optional<Json> Arguments::value(std::string_view flag) const {
    const std::vector<Json> all = values(flag);
    return all.empty() ? std::nullopt : std::optional(all.front());
}

std::vector<Json> Arguments::values(std::string_view flag) const {
    const auto entry = values_.find(flag);
    return entry != values_.end() ? entry->second : std::vector<Json>{};
}

std::optional<std::string> Arguments::text(std::string_view flag) const {
    return has(flag) ? std::optional(values(flag).at(0).string()) : std::nullopt;
}

void Arguments::refuse(std::span<const std::string_view> flags, const std::string& reason) const {
    for (const std::string_view flag : flags) {
        if (has(flag)) {
            throw InputError("--" + std::string(flag), reason);
        }
    }
}

const std::vector<std::string>& Arguments::operands(std::size_t most) const {
    if (operands_.size() > most) {
        throw InputError("command line", "unexpected " + in_quotes(operands_[most]) + "; see --help");
    }
    return operands_;
}

std::vector<Flag> listed(std::span<const Flag> flags) {
    std::vector<Flag> all(flags.begin(), flags.end());
    std::erase_if(all, [](const Flag& flag) { return flag.help.empty(); });
    return all;
}

std::string flag_help(std::span<const Flag> flags) {
    std::string text;
    for (const Flag& flag : listed(flags)) {
        const std::string letter = flag.letter != 0 ? spelling(flag) + "," : "";
        const std::string usage =
            fmt::format("--{}{}{}", flag.name, flag.value.starts_with('[') ? "=" : " ", flag.value);
        text += fmt::format("  {:<4}{:<26}{}\n", letter, usage, flag.help);
    }
    return text;
}

}  // namespace tracefab::cli
