// Files and commands on the machine that runs the tests.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tracefab::test {

std::filesystem::path source_dir();
std::filesystem::path build_dir();
/// What `tracefab linux --prepare` made.
std::filesystem::path prepared_dir();

/// A new empty folder, removed with its contents at the end of the scope.
class ScratchDir {
public:
    ScratchDir();
    ~ScratchDir();
    ScratchDir(const ScratchDir&) = delete;
    ScratchDir& operator=(const ScratchDir&) = delete;

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

private:
    std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);

struct CommandResult {
    int status = 0;  ///< The exit status, or 128 plus the signal.
    std::string out;
    std::string err;
};

/// Runs a bash command line with no input. Throws if a program is not found: a missing judge fails its test.
CommandResult shell(const std::string& command);

/// The text as one shell word.
std::string quoted_word(const std::string& text);

}  // namespace tracefab::test
