#pragma once

#include <cstddef>
#include <string>

namespace tracefab {

/// One line on standard error, if that is a terminal, which each text replaces. It goes with this object.
class StatusLine {
public:
    StatusLine();
    ~StatusLine();
    StatusLine(const StatusLine&) = delete;
    StatusLine& operator=(const StatusLine&) = delete;

    bool is_seen() const { return is_on_terminal_; }
    void draw(const std::string& text);

private:
    bool is_on_terminal_;
    std::size_t width_ = 0;
};

}  // namespace tracefab
