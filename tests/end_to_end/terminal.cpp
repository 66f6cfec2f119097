#include "end_to_end/terminal.hpp"

#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>
#include <utility>

namespace tracefab::test {

Terminal::Terminal(const std::string& command) : pid_(forkpty(&master_, nullptr, nullptr, nullptr)) {
    if (pid_ < 0) {
        throw std::runtime_error("there is no pseudo-terminal");
    }
    if (pid_ == 0) {
        std::signal(SIGINT, SIG_DFL);  // The tests may be a job in the background.
        setenv("TERM", "dumb", 1);     // screen() knows no escape sequences.
        execlp("bash", "bash", "-c", command.c_str(), nullptr);
        _exit(EXIT_FAILURE);
    }
}

Terminal::~Terminal() {
    if (pid_ != 0) {
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }
    close(master_);
}

bool Terminal::read_more() {
    std::array<char, 1024> text{};
    const ssize_t size = read(master_, text.data(), text.size());
    written_.append(text.data(), size > 0 ? size : 0);
    return size > 0;
}

void Terminal::await(const std::string& text) {
    while (written_.find(text) == std::string::npos) {
        if (!read_more()) {
            throw std::runtime_error("'" + text + "' never came, only: " + written_);
        }
    }
}

void Terminal::type(const std::string& keys) const {
    if (write(master_, keys.data(), keys.size()) != std::ssize(keys)) {
        throw std::runtime_error("the terminal takes no input");
    }
}

int Terminal::await_end() {
    while (read_more()) {
    }
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

std::string Terminal::screen() const {
    std::string lines;
    std::string line;
    std::size_t column = 0;
    for (const char letter : written_) {
        if (letter == '\r') {
            column = 0;
        } else if (letter == '\n') {
            lines += std::exchange(line, {}) + '\n';
        } else {
            line.replace(column++, 1, 1, letter);
        }
    }
    return lines + line;
}

}  // namespace tracefab::test
