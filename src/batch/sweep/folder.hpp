#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "batch/sweep/inputs.hpp"
#include "batch/sweep/journal.hpp"
#include "host/lock.hpp"

namespace tracefab::sweep {

/// A sweep's --out, which belongs to one set of inputs. Any number of processes may have it open.
class Folder {
public:
    struct Options {
        std::filesystem::path path;
        std::vector<std::filesystem::path> others;  ///< Folders of the same sweep, whose points it takes in.
        bool must_exist = false;
    };

    /// Captures the program, unless that has been done. Throws InputError if a folder is of other inputs, or if a
    /// file of the user's is in the way.
    Folder(Options options, const Plan& plan, const Inputs& inputs, const Installation& installation);

    const std::filesystem::path& path() const { return options_.path; }
    /// For files that are the sweep's own.
    std::filesystem::path state() const;
    /// What the points replay, if the config names a program.
    const std::optional<std::filesystem::path>& recording() const { return recording_; }
    const std::vector<std::string>& capture_warnings() const { return capture_warnings_; }
    Journal& journal() { return *journal_; }
    const Journal& journal() const { return *journal_; }

    /// Reads the journal, and puts what `collect` then gives in place of the earlier results.
    Results publish(const std::function<Results()>& collect);

private:
    Json claim(Json marks, const std::function<void()>& capture);

    Options options_;
    std::optional<Lock> users_;  ///< Held by every process that has the folder open.
    std::optional<std::filesystem::path> recording_;
    std::vector<std::string> capture_warnings_;
    std::optional<Journal> journal_;
};

}  // namespace tracefab::sweep
