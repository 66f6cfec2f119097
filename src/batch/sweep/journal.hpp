// The points that have run. Each process appends to a file of its own, a line for each point, so that shards need no
// lock and a kill can damage only a last line.
#pragma once

#include <filesystem>
#include <string>
#include <unordered_map>

#include "batch/sweep/results.hpp"

namespace tracefab::sweep {

Json unmet_json(const std::vector<Unmet>& failed);

/// One line, without its end.
std::string result_as_text(const PointResult& result);
/// Throws InputError.
PointResult result_from_text(std::string_view text);

class Journal {
public:
    /// `inputs` is the digest that a line must bear to count.
    Journal(std::filesystem::path folder, std::string inputs)
        : folder_(std::move(folder)), inputs_(std::move(inputs)) {}

    /// Takes in what any process has written so far.
    void read();
    /// Copies what another sweep's journal has, and this one lacks.
    void adopt(const std::filesystem::path& other_folder);
    /// So that errors and crashes are tried again: the host may have caused them.
    void forget_unfinished();
    void add(const std::string& key, const PointResult& result);

    /// Null if the point has not run.
    const PointResult* find(const std::string& key) const;
    bool is_empty() const { return results_.empty(); }

private:
    /// False if it knows better already.
    bool remember(const std::string& id, const PointResult& result);
    void append(const std::string& id, const PointResult& result);

    std::filesystem::path folder_;
    std::string inputs_;
    std::filesystem::path own_file_;
    std::unordered_map<std::string, PointResult> results_;  ///< By the digest of the key.
};

}  // namespace tracefab::sweep
