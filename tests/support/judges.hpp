// The outside decoders that judge our trace. Both exit 0 on garbage, so compare what they return.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tracefab::test {

using Addresses = std::vector<std::uint64_t>;

struct PerfVerdict {
    std::map<std::int64_t, Addresses> by_tid;
    std::string messages;  ///< Its standard error, which is empty when all is well.
};

/// Runs `perf script --itrace=i1i` on FOLDER/perf.data and FOLDER/symfs. Throws if perf fails.
PerfVerdict judge_with_perf(const std::filesystem::path& folder, const std::string& options = "");

struct ListerVerdict {
    /// By trace ID: the addresses, split where the lister shows Trace On, a loss of sync or missing code.
    std::map<unsigned, std::vector<Addresses>> stretches;
    /// The lines that tell of an error, a bad packet or missing code.
    std::vector<std::string> errors;

    /// Every stretch, joined in order of trace ID.
    Addresses addresses() const;
};

/// What `trc_pkt_lister -decode` prints for FOLDER/snapshot, or for FOLDER if that is the snapshot.
std::string lister_output(const std::filesystem::path& folder, const std::string& options = "");

/// The same, parsed. Throws if the lister fails.
ListerVerdict judge_with_lister(const std::filesystem::path& folder, const std::string& options = "");

/// Empty if the two are equal, else where they first differ: CHECK(difference(a, b) == "") stays readable.
std::string difference(const Addresses& actual, const Addresses& expected);

/// Whether `part` occurs in `whole` with nothing in between.
bool is_part_of(const Addresses& part, const Addresses& whole);

}  // namespace tracefab::test
