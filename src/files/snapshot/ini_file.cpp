#include "files/snapshot/ini_file.hpp"

#include <fmt/core.h>

#include <utility>

#include "config/quantities.hpp"
#include "host/binary_file.hpp"
#include "host/line_reader.hpp"
#include "host/lists.hpp"
#include "text/names.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

IniFile::IniFile(std::filesystem::path path) : path_(std::move(path)) {
    constexpr std::uint64_t largest = 64 * mebibyte;
    if (FileReader(path_).size() > largest) {
        throw InputError(path_.string(), fmt::format("is larger than {} MiB, which is the limit", largest / mebibyte));
    }
    const std::string expectation = "expected [section], or key=value within one";
    LineReader lines(path_);
    std::vector<Entry>* section = nullptr;
    std::optional<std::size_t> banner;  // The first line of any text before the first section.
    while (const std::optional<std::string_view> line = lines.next()) {
        const std::string_view text = trimmed(line->substr(0, line->find_first_of(";#")));
        if (text.empty()) {
            continue;
        }
        const std::size_t equals = text.find('=');
        if (const std::size_t close = text.find(']'); text.starts_with('[') && close != std::string_view::npos) {
            order_.emplace_back(trimmed(text.substr(1, close - 1)));
            section = &by_section_[order_.back()];
        } else if (section == nullptr) {
            banner = banner.value_or(lines.number());
        } else if (equals != std::string_view::npos) {
            section->push_back({std::string(trimmed(text.substr(0, text.find_first_of("=(")))),
                                std::string(trimmed(text.substr(equals + 1))), lines.number()});
        } else {
            throw lines.error(expectation);
        }
    }
    if (banner && section == nullptr) {
        throw error(*banner, expectation);
    }
}

std::string IniFile::Entry::unquoted() const {
    const bool has_quotes = value.size() >= 2 && value.front() == value.back() && (value[0] == '"' || value[0] == '\'');
    return has_quotes ? value.substr(1, value.size() - 2) : value;
}

const std::vector<IniFile::Entry>& IniFile::entries(const std::string& section) const {
    static const std::vector<Entry> none;
    const auto found = by_section_.find(section);
    return found == by_section_.end() ? none : found->second;
}

const IniFile::Entry* IniFile::find(const std::string& section, std::string_view key) const {
    return first_where(entries(section), [key](const Entry& entry) { return entry.key == key; });
}

const IniFile::Entry& IniFile::require(const std::string& section, const std::string& key) const {
    const Entry* entry = find(section, key);
    if (entry == nullptr) {
        throw InputError(path_.string(), fmt::format("[{}] has no {}; add a line {}=...", section, key, key));
    }
    return *entry;
}

std::uint64_t IniFile::number(const Entry& entry) const {
    if (const std::optional<std::uint64_t> value = whole_number(entry.unquoted())) {
        return *value;
    }
    throw error(entry.line, fmt::format("{} must be a decimal or 0x number, not \"{}\"", entry.key, entry.value));
}

std::optional<std::uint64_t> IniFile::find_number(const std::string& section, std::string_view key) const {
    const Entry* entry = find(section, key);
    return entry != nullptr ? std::optional(number(*entry)) : std::nullopt;
}

InputError IniFile::error(std::size_t line, const std::string& cause) const {
    return {fmt::format("{}:{}", path_.string(), line), cause};
}

}  // namespace tracefab
