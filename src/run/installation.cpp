#include "run/installation.hpp"

#include "workload/capture.hpp"

namespace tracefab {

Installation Installation::of_this_program() {
    return {std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path()};
}

std::filesystem::path Installation::capture_plugin() const {
    return prefix / capture_plugin_path;
}

}  // namespace tracefab
