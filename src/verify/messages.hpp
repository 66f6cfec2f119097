// Which messages of the STMs the files of a run really give.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "host/spilled_list.hpp"
#include "machine/delivery/message_file.hpp"
#include "tracefab/formats/stp/message.hpp"

namespace tracefab::verify {

/// All that entered the FIFO of each STM, placed in its output.
using MessageLogs = std::map<EncoderId, SpilledList<stp::PlacedMessage>>;

struct MessageAudit {
    std::uint64_t delivered = 0;     ///< Some file decodes to them. Repeats count once.
    std::uint64_t misleading = 0;    ///< They decode, and were not written so.
    std::uint64_t useful_bytes = 0;  ///< Delivered, and after a sync.
    std::optional<std::string> failure;
};

/// Decodes the files, and compares each message with the one that was written at its place.
MessageAudit audit_messages(std::span<const MessageFile> files, const MessageLogs& logs);

}  // namespace tracefab::verify
