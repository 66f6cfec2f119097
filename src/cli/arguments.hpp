// A verb's command line. Only arguments.cpp knows the library that parses it.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/json.hpp"

namespace tracefab::cli {

struct Flag {
    std::string_view name;   ///< Without dashes.
    std::string_view value;  ///< What its argument is called; empty for a switch. If optional, it is in brackets.
    std::string_view help;   ///< Empty if the flag is not to be listed.
    char letter = 0;
    bool repeats = false;
};

/// Whether a word that belongs to no flag begins the command, though no "--" comes before it.
using CommandTest = bool (*)(const std::string& word);

class Arguments {
public:
    /// Throws InputError for an unknown flag, a missing argument, or a repeat of a flag that takes one value.
    Arguments(std::span<const Flag> flags, std::span<const std::string> words, CommandTest begins_command = nullptr);

    bool has(std::string_view flag) const { return values_.contains(flag); }
    /// With the flag as its place, for errors.
    std::optional<Json> value(std::string_view flag) const;
    std::vector<Json> values(std::string_view flag) const;
    /// For what needs no parsing, such as a path.
    std::optional<std::string> text(std::string_view flag) const;

    /// Throws InputError with `reason` if any of these was given.
    void refuse(std::span<const std::string_view> flags, const std::string& reason) const;
    void refuse(std::initializer_list<std::string_view> flags, const std::string& reason) const {
        refuse(std::span(flags), reason);
    }

    /// The words that belong to no flag. Throws InputError if there are more than `most`.
    const std::vector<std::string>& operands(std::size_t most = SIZE_MAX) const;
    /// The program and its arguments.
    const std::optional<std::vector<std::string>>& command() const { return command_; }

private:
    /// An optional value is part of its flag's word, as in perf. The library would take the next word too.
    bool take_optional_value(std::span<const Flag> flags, const std::string& word);

    std::map<std::string, std::vector<Json>, std::less<>> values_;
    std::vector<std::string> operands_;
    std::optional<std::vector<std::string>> command_;
};

/// Those that have help.
std::vector<Flag> listed(std::span<const Flag> flags);

/// A line for each of those.
std::string flag_help(std::span<const Flag> flags);

}  // namespace tracefab::cli
