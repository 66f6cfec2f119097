// What the targets share.
#pragma once

#include <filesystem>
#include <functional>

#include "catalogue/installation.hpp"
#include "fuzz/targets/parts.hpp"
#include "support/host.hpp"

namespace tracefab::fuzz {

/// Laid out like the source tree, with a copy of what the shipped configs refer to. It lasts as long as the process.
const std::filesystem::path& scratch();
/// Writes a file there, and returns its path.
std::filesystem::path scratch_file(const std::filesystem::path& name, std::string_view content);
Installation installation();

/// The contents of the files in the source tree that a shell's patterns match.
Texts shipped_files(const std::string& patterns);
/// Runs a command in the scratch folder, with `tracefab` on its path, and returns what it prints.
std::string output_of(const std::string& command);

/// A finding, unless it holds.
void require(bool condition, const std::string& what);
/// A finding if the action refuses its input, which is for what tracefab itself has written.
void require_acceptance(const std::function<void()>& action);

}  // namespace tracefab::fuzz
