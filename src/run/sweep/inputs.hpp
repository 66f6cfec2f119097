#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "run/sweep/plan.hpp"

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
    /// Points read the files anew, so each result is held back until this has passed. Throws InputError.
    void require_unchanged();

private:
    struct Watched {
        std::filesystem::path path;
        std::string mark;
        std::string stamp;  ///< Cheap to take, and changes with any write.
    };

    void watch(const std::string& role, const std::filesystem::path& file);

    Json marks_ = Json::object();
    std::vector<Watched> files_;
};

}  // namespace tracefab::sweep
