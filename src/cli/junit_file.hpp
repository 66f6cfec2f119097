#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "batch/suite/suite.hpp"
#include "config/json.hpp"
#include "host/binary_file.hpp"
#include "software/guest/selftests/cases.hpp"

namespace tracefab::cli {

/// Where --junit or a guest's "junit" puts the results, if one of them was given.
class JunitFile {
public:
    /// Refuses a name that seems to be a config's. Call it before anything else is read.
    static void check_name(const std::optional<Json>& name);

    /// Creates the file, so that a bad path is refused at once and an interrupted suite leaves no old results.
    explicit JunitFile(const std::optional<std::filesystem::path>& path);

    void write(std::span<const TestResult> results);
    void write(std::span<const guest::SelftestCase> cases);

private:
    std::optional<FileWriter> file_;
};

}  // namespace tracefab::cli
