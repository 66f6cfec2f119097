#include "report/sections/messages.hpp"

#include <fmt/core.h>

namespace tracefab {

Json messages_json(const MessageCounts& counts) {
    return Json::object()
        .add("written", counts.written())
        .add("traced", counts.traced)
        .add("dropped", counts.dropped)
        .add("ignored", counts.ignored)
        .add("delivered", counts.delivered)
        .add("missing", counts.missing())
        .add("misleading", counts.misleading)
        .add("bytes", counts.bytes)
        .add("stall_ns", whole_nanoseconds(counts.stalls));
}

std::string message_lines(const MessageCounts& counts) {
    if (!counts.is_of_use()) {
        return "";
    }
    std::string text = labelled(
        "Messages", fmt::format("{} written to the STM, of which {} {}{}", grouped(counts.written()),
                                grouped(counts.delivered), counts.delivered == 1 ? "decodes" : "decode",
                                counts.stalls != Time{} ? "; stores waited for " + rounded_time(counts.stalls) : ""));
    const auto add = [&text](const char* label, std::uint64_t count, std::string_view cause) {
        text +=
            count != 0 ? labelled(doubtful_news(label), fmt::format("{}: {}", counted(count, "message"), cause)) : "";
    };
    add("Lost", counts.dropped, "dropped, since the STM's FIFO was full");
    add("Lost", counts.ignored, "written while the STM or its port was disabled");
    add("Missing", counts.missing(),
        counts.is_damaged ? "traced, but lost, or spoiled by the injected damage"
                          : "traced, but in no snapshot that describes the STM, or cut off from their sync");
    add("Misleading", counts.misleading,
        counts.is_damaged ? "decoded, but never written so, because of the injected damage"
                          : "decoded, but never written so, since nothing tells a decoder of a loss");
    return text;
}

std::string message_shortfall(const MessageCounts& counts) {
    const std::uint64_t absent = counts.written() - counts.delivered;
    return absent == 0 ? ""
                       : fmt::format("{} of {} {} not decode", grouped(absent), counted(counts.written(), "message"),
                                     absent == 1 ? "does" : "do");
}

}  // namespace tracefab
