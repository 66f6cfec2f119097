// Where a file is not what the hardware gave.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/json.hpp"
#include "software/guest/verdict/kept_files.hpp"

namespace tracefab::guest {

struct Flaw {
    enum class Kind : std::uint8_t {
        Foreign,
        Repeated,
        OutOfOrder,
        Misaligned,
        LeftOut,
        MisplacedBarrier,
        MissingBarrier,
        Misdescribed,
        Damaged,
    };

    Kind kind{};
    std::string file;
    std::optional<std::uint64_t> position;  ///< In the file.
    std::uint64_t bytes = 0;
    std::optional<std::size_t> harvest;
    std::string text;  ///< It says all of that.

    Json json() const;
};

/// Of its bytes, in the file's order.
std::vector<Flaw> flaws_of_trace(const KeptFile& file, SinkWatch& watch);
/// Of what a perf.data says of the tracers.
std::vector<Flaw> flaws_of_description(const KeptFile& file, const Chronicle::Origins& origins);

}  // namespace tracefab::guest
