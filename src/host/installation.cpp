#include "host/installation.hpp"

namespace tracefab {

Installation Installation::of_this_program() {
    return {std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path()};
}

}  // namespace tracefab
