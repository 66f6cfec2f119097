// Each file of a guest's that has trace counts as a session.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "machine/delivery/message_file.hpp"
#include "machine/records/execution_log.hpp"
#include "software/guest/verdict/flaws.hpp"
#include "software/guest/verdict/settlement.hpp"

namespace tracefab::guest {

struct Session {
    const KeptFile* file = nullptr;
    std::string snapshot;  ///< The folder that a dump was given, if its trace has a sync.
    std::vector<Flaw> flaws;
    std::vector<Chronicle::Untraced> untraced;  ///< Amid the session. It is found once the log has its segments.
    ExecutionLog log;                           ///< It has no segments yet.
    std::optional<MessageFile> messages;        ///< If its snapshot describes an STM.
};

/// Delivers the file, and says what a decoder will make of it. `number` counts the sessions from 0.
Session open_session(const KeptFile& file, std::size_t number, const std::filesystem::path& folder, SinkWatch& watch,
                     Chronicle& chronicle, Settlement& settlement);

/// What the tasks of a recording ran with the tracer off, from their first trace to their last or to their exit.
std::vector<Chronicle::Untraced> untraced_amid(const decode::PerfContents& perf, const ExecutionLog& log,
                                               const Chronicle& chronicle);

}  // namespace tracefab::guest
