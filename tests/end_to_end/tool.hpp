// The tracefab program, run as a user runs it.
#pragma once

#include <filesystem>
#include <string>

#include "config/json.hpp"
#include "support/host.hpp"
#include "support/judges.hpp"

namespace tracefab::test {

/// The program as a shell word.
std::string tracefab_program();
/// A file of the source tree as a shell word.
std::string shipped(const std::string& name);

/// A scratch folder in which to run the program. Results go to its subfolder "out".
class Workspace {
public:
    CommandResult shell(const std::string& command) const;
    CommandResult tracefab(const std::string& arguments) const { return shell(tracefab_program() + " " + arguments); }
    /// `tracefab run` on Juno with the shipped sort, which must exit with `status`.
    CommandResult run_sort(const std::string& arguments, int status = 0) const;
    /// `tracefab run`, which must exit with `status`.
    CommandResult run(const std::string& arguments, int status = 0) const;
    /// Runs a shipped config for its outcome and report, whether or not its expectations hold.
    CommandResult run_variant(const std::string& config, const std::string& arguments) const;

    std::filesystem::path operator/(const std::string& name) const { return folder_ / name; }
    std::filesystem::path out() const { return folder_ / "out"; }

    /// A value of out/report.json, such as "bytes.lost.wrap" or "harvests.0.size".
    Json report(const std::string& path) const;
    /// The same as a number, also from hexadecimal text, or zero if it is absent.
    std::uint64_t count(const std::string& path) const;

    /// The entry of "waits" for one condition of one component.
    Json wait(const std::string& component, const std::string& name) const;
    /// "REGISTER=VALUE " for each write to a component in registers.csv, less those to its lock and claim tags.
    std::string writes_to(const std::string& component) const;

    Addresses by_perf(const std::string& options = "") const;
    Addresses by_lister(const std::string& options = "") const;
    Addresses by_decode() const;

private:
    ScratchDir folder_;
};

/// The addresses that a recording holds.
Addresses recorded_addresses(const std::filesystem::path& recording);
const Addresses& shipped_sort_addresses();
/// Without the addresses in the upper half, which are the kernel's.
Addresses user_part(Addresses all);
/// The last `count` of them.
Addresses tail_of(const Addresses& all, std::size_t count);

}  // namespace tracefab::test
