#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "software/guest/boot_files.hpp"
#include "software/guest/ending.hpp"
#include "software/guest/selftests/cases.hpp"
#include "software/software.hpp"

namespace tracefab::guest {

struct Request {
    Supplies supplies;
    std::filesystem::path plugin;  ///< This and the next come with the program.
    std::filesystem::path init;
    std::string kernel_arguments;
    std::optional<std::uint16_t> gdb_port;
    std::uint32_t seed = 0;
    /// perf's own tests, to run after the command: those of these names, or all if there are none.
    std::optional<std::vector<std::string>> selftests;
    std::optional<std::filesystem::path> junit;  ///< For their results. It is the caller who writes it.
};

/// A real Linux as a run's software. It passes its command's output on to ours.
class Guest final : public Software {
public:
    explicit Guest(Request request) : request_(std::move(request)) {}

    std::string_view name() const override { return "the guest"; }
    /// Gives the platform QEMU's memory, and CPUs that keep QEMU's pace.
    void fit(PlatformDescription& platform, const Place& place, Settings& settings) const override;
    Findings run(Stage& stage) override;
    void conclude(Findings& findings) override;

    // Once it has run.
    const Ending& ending() const { return ending_; }
    const std::vector<SelftestCase>& selftest_cases() const { return selftest_cases_; }

private:
    Request request_;
    Ending ending_;
    std::vector<SelftestCase> selftest_cases_;
};

}  // namespace tracefab::guest
