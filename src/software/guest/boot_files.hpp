// What a guest boots: a kernel, and a root file system with its modules, busybox, perf and the user's files.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/input_error.hpp"
#include "software/guest/release.hpp"

namespace tracefab::guest {

/// The user's kernel exists, but cannot boot.
struct NoKernel : InputError {
    using InputError::InputError;
};

/// What the user brings.
struct Supplies {
    std::optional<std::filesystem::path> kernel;
    std::optional<std::filesystem::path> module_tree;
    std::vector<std::filesystem::path> modules;  ///< Each takes the place of one of its name, or is loaded last.
    std::vector<std::filesystem::path> files;    ///< Or folders.
    std::string command;
    Release release;  ///< Gives whatever the user does not.
};

struct BootFiles {
    static constexpr std::string_view working_folder = "work";

    /// `drivers` are names of modules. The guest's other scripts lie beside `init`. Throws InputError.
    BootFiles(const Supplies& supplies, const std::vector<std::string>& drivers, const std::filesystem::path& init);

    /// Adds a file, with the libraries that it needs, or all the files beneath a folder. A name that is taken stays.
    void add(const std::string& name, const std::filesystem::path& source);

    /// Writes the root as an initramfs.
    void write_root(const std::filesystem::path& archive, const std::string& command) const;

    std::filesystem::path kernel;
    bool has_core_module = false;                       ///< Otherwise the drivers may be built in.
    bool lacks_stm_modules = false;                     ///< They are wanted, and --prepare has yet to fetch them.
    std::map<std::string, std::filesystem::path> root;  ///< By the guest's path, less its first slash.

private:
    void add_modules(const Supplies& supplies, const std::vector<std::string>& drivers);
    void add_debians_stm_modules(const Release& release, bool are_wanted,
                                 std::map<std::string, std::filesystem::path>& available);
    void add_spare_modules(const std::map<std::string, std::filesystem::path>& spare);
    void add_program(const std::string& name, const std::filesystem::path& file);
    void add_users_file(const std::filesystem::path& file);

    std::filesystem::path debian_;
    std::filesystem::path tools_;
    std::string perf_config_;
};

}  // namespace tracefab::guest
