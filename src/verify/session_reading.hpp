#pragma once

#include <cstdint>
#include <map>

#include "verify/audit.hpp"
#include "verify/stretches.hpp"
#include "verify/truth.hpp"

namespace tracefab::verify {

/// What the files of a run give of one CPU. Instructions count as SyncPoint::position does.
struct CpuYield {
    Stretches decoded;
    /// Those whose bytes the files have from a sync on, by what kept a decoder from following them.
    std::map<CodeDoubt, Stretches> held;
    /// The same for those that their bytes may describe, where a buffer ends with no sign of how many that is.
    std::map<CodeDoubt, Stretches> perhaps_held;
    Stretches useful_bytes;  ///< Of the encoder's output.
};

struct Yield {
    std::map<CpuId, CpuYield> cpus;
    std::uint64_t misleading = 0;  ///< Instructions that decode, and did not run there.
};

struct SessionReading {
    std::uint64_t instructions = 0;  ///< That its files give, with repeats.
    Verdict verdict;                 ///< Of what was decoded.
};

struct ReadingTerms {
    const std::map<EncoderId, CpuId>& cpus;
    Truth& truth;
    const Stretches& strays;  ///< The addresses of code that no image has, tidied.
    bool decodes_all = false;
};

/// Adds what a decoder gets from the session's files to `yield`. Unless told otherwise, it decodes only the trace whose
/// fate is in doubt, and none if there is none.
SessionReading read_session(const ExecutionLog& log, const ReadingTerms& terms, Yield& yield);

}  // namespace tracefab::verify
