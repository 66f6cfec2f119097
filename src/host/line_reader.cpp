#include "host/line_reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tracefab {

LineReader::LineReader(const std::filesystem::path& path)
    : name_(path == "-" ? "standard input" : path.string()),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb")),
      buffer_(longest_line + 1, '\0') {
    read_more();
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    unread_.remove_prefix(unread_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF")) {
        throw error_in(1, "this is UTF-16 or UTF-32 text; save it as UTF-8");
    }
    if (const std::size_t null = unread_.find('\0'); null != std::string_view::npos) {
        throw error_in(std::ranges::count(unread_.substr(0, null), '\n') + 1,
                       "this is not UTF-8 text; if it is compressed, unpack it into a pipe");
    }
    line_end_ = unread_.substr(0, unread_.size() - 1).find('\n') == std::string_view::npos &&
                        unread_.find('\r') < unread_.find("\r\n")
                    ? '\r'
                    : '\n';
}

void LineReader::read_more() {
    const std::size_t kept = unread_.size();
    std::copy_n(unread_.begin(), kept, buffer_.begin());
    const std::size_t got = file_ ? std::fread(&buffer_[kept], 1, buffer_.size() - kept, file_.get()) : 0;
    if (!file_ || std::ferror(file_.get()) != 0) {
        throw InputError(name_, fmt::format("cannot be read: {}", std::strerror(errno)));
    }
    unread_ = std::string_view(buffer_).substr(0, kept + got);
}

std::size_t LineReader::refill() {
    read_more();
    const std::size_t length = std::min(unread_.find(line_end_), unread_.size());
    if (length > longest_line) {
        throw error_in(number_ + 1, "the line is longer than 256 KiB, which is the limit");
    }
    return length;
}

InputError LineReader::error_in(std::uint64_t line, const std::string& cause) const {
    return {fmt::format("{}:{}", name_, line), cause};
}

}  // namespace tracefab
