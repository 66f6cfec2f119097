#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "host/binary_file.hpp"

namespace tracefab {

/// Streams the lines of a text file or a pipe, where "-" is standard input. Every failure is an InputError.
class LineReader {
public:
    static constexpr std::size_t longest_line = std::size_t{256} * 1024;

    explicit LineReader(const std::filesystem::path& path);

    /// Without its end. It is valid until the next call.
    std::optional<std::string_view> next() {
        std::size_t length = unread_.find(line_end_);
        if (length == std::string_view::npos) [[unlikely]] {
            if (length = refill(); unread_.empty()) {
                return std::nullopt;
            }
        }
        std::string_view line = unread_.substr(0, length);
        unread_.remove_prefix(std::min(length + 1, unread_.size()));
        ++number_;
        while (line.ends_with('\r')) {
            line.remove_suffix(1);
        }
        return line;
    }
    /// What comes next: all that is left, or at least longest_line when nothing has been read.
    std::string_view ahead() const { return unread_; }
    const std::string& name() const { return name_; }
    /// Of the latest line.
    std::uint64_t number() const { return number_; }
    InputError error(const std::string& cause) const { return error_in(number_, cause); }
    InputError error_in(std::uint64_t line, const std::string& cause) const;

private:
    void read_more();
    /// Returns the length of the next line.
    std::size_t refill();

    std::string name_;
    std::unique_ptr<std::FILE, FileCloser> file_;
    std::string buffer_;
    std::string_view unread_;
    char line_end_ = '\n';
    std::uint64_t number_ = 0;
};

}  // namespace tracefab
