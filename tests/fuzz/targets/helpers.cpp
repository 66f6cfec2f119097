#include "fuzz/targets/helpers.hpp"

#include <sstream>
#include <stdexcept>

#include "host/input_error.hpp"

namespace tracefab::fuzz {

const std::filesystem::path& scratch() {
    static const test::ScratchDir folder;
    static const std::filesystem::path filled = [] {
        for (const char* name : {"configs", "traces"}) {
            std::filesystem::copy(test::source_dir() / name, folder / name);
        }
        return folder.path();
    }();
    return filled;
}

std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view content) {
    std::filesystem::path file = scratch() / name;
    std::filesystem::remove(file);  // Some file systems flush a file that is cut short and written again.
    test::write_file(file, content);
    return file;
}

Installation installation() {
    return {test::build_dir()};
}

Texts shipped_files(const std::string& patterns) {
    std::istringstream names(output_of("cd " + test::quoted_word(test::source_dir()) + " && ls -d " + patterns));
    Texts contents;
    for (std::string name; std::getline(names, name);) {
        contents.push_back(test::read_file(test::source_dir() / name));
    }
    return contents;
}

std::string output_of(const std::string& command) {
    const test::CommandResult result = test::shell("PATH=" + test::quoted_word(test::build_dir() / "bin") +
                                                   ":$PATH; cd " + test::quoted_word(scratch()) + " && " + command);
    require(result.status == 0, command + ": " + result.err);
    return result.out;
}

void require(bool condition, const std::string& what) {
    if (!condition) {
        throw std::logic_error(what);
    }
}

void require_acceptance(const std::function<void()>& action) {
    try {
        action();
    } catch (const InputError& error) {
        require(false, std::string("our own output is refused: ") + error.what());
    }
}

}  // namespace tracefab::fuzz
