#include "support/host.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace tracefab::test {

std::filesystem::path source_dir() {
    return TRACEFAB_SOURCE_DIR;
}

std::filesystem::path build_dir() {
    return TRACEFAB_BUILD_DIR;
}

std::filesystem::path prepared_dir() {
    const std::string cache = shell("printf %s \"${XDG_CACHE_HOME:-$HOME/.cache}\"").out;
    return std::filesystem::path(cache) / "tracefab/linux";
}

ScratchDir::ScratchDir() {
    std::string name = std::filesystem::temp_directory_path() / "tracefab-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::runtime_error("cannot make " + name);
    }
    path_ = name;
}

ScratchDir::~ScratchDir() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw std::runtime_error("cannot read " + path.string());
    }
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

void write_file(const std::filesystem::path& path, std::string_view content) {
    std::filesystem::create_directories(path.parent_path());
    std::ofstream file(path, std::ios::binary);
    if (!(file << content).flush()) {
        throw std::runtime_error("cannot write " + path.string());
    }
}

CommandResult shell(const std::string& command) {
    constexpr int command_not_found = 127;
    constexpr int first_signal_status = 128;
    const ScratchDir streams;
    const std::string line = "exec bash -c " + quoted_word(command) + " </dev/null >" + quoted_word(streams / "out") +
                             " 2>" + quoted_word(streams / "err");
    const int status = std::system(line.c_str());
    CommandResult result{WIFEXITED(status) ? WEXITSTATUS(status) : first_signal_status + WTERMSIG(status),
                         read_file(streams / "out"), read_file(streams / "err")};
    if (result.status == command_not_found) {
        throw std::runtime_error(command + ": " + result.err);
    }
    return result;
}

std::string quoted_word(const std::string& text) {
    std::string word = "'";
    for (const char letter : text) {
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    }
    return word + "'";
}

}  // namespace tracefab::test
