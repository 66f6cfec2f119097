#pragma once

#include <sys/types.h>

#include <string>

namespace tracefab::test {

/// A shell command in the foreground of a pseudo-terminal of its own. It is killed if it outlives this object.
class Terminal {
public:
    explicit Terminal(const std::string& command);
    ~Terminal();
    Terminal(const Terminal&) = delete;
    Terminal& operator=(const Terminal&) = delete;

    pid_t pid() const { return pid_; }
    /// Throws if the command ends first.
    void await(const std::string& text);
    void type(const std::string& keys) const;
    /// Waits until every process has left the terminal. Returns the signal that ended the command, or zero.
    int await_end();
    /// The lines as they look in the end, with whatever was written over gone.
    std::string screen() const;

private:
    bool read_more();

    int master_ = -1;
    pid_t pid_ = 0;
    std::string written_;
};

}  // namespace tracefab::test
