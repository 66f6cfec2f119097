#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/input_error.hpp"

namespace tracefab {

/// A file of `[section]` and `key=value` lines. A key loses any remark in brackets, as in `TRCIDR0(0x078)`.
/// Text before the first section is passed over.
class IniFile {
public:
    struct Entry {
        std::string key;
        std::string value;
        std::size_t line = 0;

        /// For those values that the lister allows in quotes: registers, and the file and space of a dump.
        std::string unquoted() const;
    };

    explicit IniFile(std::filesystem::path path);

    /// In the order of the file.
    const std::vector<std::string>& sections() const { return order_; }
    /// None if there is no such section.
    const std::vector<Entry>& entries(const std::string& section) const;
    const Entry* find(const std::string& section, std::string_view key) const;
    const Entry& require(const std::string& section, const std::string& key) const;

    /// The value as a decimal or 0x number.
    std::uint64_t number(const Entry& entry) const;
    std::optional<std::uint64_t> find_number(const std::string& section, std::string_view key) const;
    InputError error(std::size_t line, const std::string& cause) const;

private:
    std::filesystem::path path_;
    std::vector<std::string> order_;
    std::map<std::string, std::vector<Entry>> by_section_;
};

}  // namespace tracefab
