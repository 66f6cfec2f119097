#include <filesystem>

#include "cli/program.hpp"

// SystemC's own main would print a banner first.
int main(int argc, char** argv) {
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe");
    return tracefab::cli::run_program(argc, argv, {.prefix = program.parent_path().parent_path()});
}
