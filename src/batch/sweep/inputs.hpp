#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "batch/sweep/plan.hpp"

namespace tracefab::sweep {

/// Sixteen hexadecimal digits that stand for the text.
std::string digest_of(std::string_view text);
/// Stands for the file's content.
std::string content_mark(const std::filesystem::path& file);

/// The files on which every point's result depends.
class Inputs {
public:
    Inputs(const Plan& plan, const Installation& installation);

    /// A mark of each one's content, by what it is: "the config". Where the files are plays no part.
    const Json& marks() const { return marks_; }
    /// Points read the platform and the workload anew, so each result is held back until this has passed. Throws
    /// InputError.
    void require_unchanged() const;

private:
    void watch(const std::string& role, const std::filesystem::path& file);
    void watch_workload(const std::filesystem::path& path);
    void watch_platforms(const Plan& plan, const Installation& installation);
    void watch_guest(const Plan& plan, const Installation& installation);

    Json marks_ = Json::object();
    std::map<std::filesystem::path, std::string> stamps_;  ///< Cheap to take, and changed by any write.
};

}  // namespace tracefab::sweep
