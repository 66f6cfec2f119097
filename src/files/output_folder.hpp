#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "files/manifest.hpp"
#include "host/lock.hpp"

namespace tracefab {

/// A folder that has this file holds a run's results.
inline constexpr std::string_view manifest_name = ".tracefab-manifest";
/// A folder that has this in it is a sweep's, and no run may replace its results.
inline constexpr std::string_view sweep_state_name = ".tracefab-sweep";

/// The folder that a run's results go to. The run writes them into staging(), and commit() puts them in place of
/// the previous run's. Until then those stay intact, and a file that no run wrote is never replaced or deleted.
/// Every refusal is an InputError.
class OutputFolder {
public:
    /// Takes the folder for this run, and clears up after one that was killed.
    explicit OutputFolder(std::filesystem::path folder);
    /// Discards what was not committed.
    ~OutputFolder();
    OutputFolder(const OutputFolder&) = delete;
    OutputFolder& operator=(const OutputFolder&) = delete;

    /// Refuses now if a file of the user's would stop commit() from placing the file `name`, such as "symfs/bin/ls".
    void reserve(const std::filesystem::path& name) const;
    /// An empty folder, to be filled with files and folders as the results should look.
    std::filesystem::path staging() const;
    /// Call it once, with every staged file closed.
    void commit();
    /// What the destructor does, with only such calls as a signal handler may make. The process must then end.
    void discard_from_signal_handler() const;

private:
    /// Which file a name leads to, and when that last changed in any way. No call can set that time back.
    struct Version {
        std::uint64_t device = 0;
        std::uint64_t inode = 0;
        std::chrono::nanoseconds changed{};

        bool operator==(const Version&) const = default;
    };

    static Version version_of(const std::filesystem::path& path);
    /// Reads the file only if it may have changed since it last matched.
    bool matches(const std::filesystem::path& file, const Fingerprint& fingerprint);
    void take_folder();
    void remove_new_folders() const;
    void recover();
    void load_previous();
    void require_room(const Manifest& next);
    void install(const Manifest& next);
    bool goes_with_previous(const std::filesystem::path& name) const;

    std::filesystem::path folder_;
    std::filesystem::path work_;
    std::vector<std::filesystem::path> new_folders_;  ///< Those that it created, innermost first.
    std::optional<Lock> lock_;
    Manifest previous_;
    Version staging_when_new_;
    std::map<std::filesystem::path, std::pair<Version, Fingerprint>> matched_;
};

}  // namespace tracefab
