#include "verify/messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "decode/messages.hpp"
#include "verify/stretches.hpp"

namespace tracefab::verify {
namespace {

/// Of each STM: the numbers of its messages that decode, and its useful bytes.
struct MessageYield {
    Stretches messages;
    Stretches bytes;
};

/// Follows a decoder through one file.
class MessageComparison final : public decode::TraceVisitor {
public:
    MessageComparison(const MessageFile& file, const MessageLogs& logs, std::map<EncoderId, MessageYield>& yields,
                      MessageAudit& audit)
        : file_(file), logs_(logs), yields_(yields), audit_(audit) {}

    void read() {
        const Snapshot snapshot = read_snapshot(file_.folder);
        for (const StmSource& stm : snapshot.description.stms) {
            begin(lanes_[stm.trace_id()], stm);
        }
        decode::decode_messages(snapshot, *this);
        for (auto& [id, lane] : lanes_) {
            pass_before(lane, UINT64_MAX);
        }
    }

    void stm_message(const StmSource& stm, const stp::PlacedMessage& decoded) override {
        Progress& lane = lanes_.at(stm.trace_id());
        pass_before(lane, decoded.end);
        if (const std::optional<stp::PlacedMessage> written = next_written(lane); written == decoded) {
            yields_[lane.runs.front().encoder].messages.add(*lane.next, *lane.next + 1);
            ++*lane.next;
            return;
        }
        ++audit_.misleading;
        if (!lane.has_hole) {
            fail(lane, fmt::format("the message that ends at its byte {} was not written so", decoded.end - 1));
        }
    }

private:
    /// What the file has under one trace ID.
    struct Progress {
        std::string name;
        std::deque<MessageRun> runs;
        std::optional<std::size_t> next;  ///< In the log of the first run's STM.
        bool has_hole = false;
    };

    void begin(Progress& lane, const StmSource& stm) {
        lane.name = stm.name;
        for (const MessageRun& run : file_.runs) {
            if (run.lane == stm.trace_id()) {
                lane.runs.push_back(run);
                lane.has_hole |= !run.is_reached;
                yields_[run.encoder].bytes.add(run.sync.value_or(run.end), run.end);
            }
        }
    }

    std::size_t first_after(EncoderId encoder, std::uint64_t offset) const {
        const SpilledList<stp::PlacedMessage>& log = logs_.at(encoder);
        std::size_t first = 0;
        for (std::size_t end = log.size(); first != end;) {
            const std::size_t middle = first + (end - first) / 2;
            (log[middle].end <= offset ? first : end) = log[middle].end <= offset ? middle + 1 : middle;
        }
        return first;
    }

    /// The next message whose last byte the file was given, placed as a decoder would find it.
    std::optional<stp::PlacedMessage> next_written(Progress& lane) const {
        for (; !lane.runs.empty(); lane.runs.pop_front(), lane.next.reset()) {
            const MessageRun& run = lane.runs.front();
            const SpilledList<stp::PlacedMessage>& log = logs_.at(run.encoder);
            lane.next = lane.next ? lane.next : first_after(run.encoder, run.begin);
            if (*lane.next != log.size() && log[*lane.next].end <= run.end) {
                stp::PlacedMessage written = log[*lane.next];
                written.end = file_.shifts.place_after(*run.lane, run.place + (written.end - 1 - run.begin)) + 1;
                return written;
            }
        }
        return std::nullopt;
    }

    /// Passes over the messages that the decoder has not found.
    void pass_before(Progress& lane, std::uint64_t end) {
        for (auto written = next_written(lane); written && written->end < end; written = next_written(lane)) {
            const MessageRun& run = lane.runs.front();
            if (run.is_reached && run.sync && logs_.at(run.encoder)[*lane.next].end > *run.sync) {
                fail(lane, fmt::format("message {} was delivered, but does not decode", *lane.next));
            }
            ++*lane.next;
        }
    }

    void fail(const Progress& lane, const std::string& text) {
        if (!audit_.failure) {
            audit_.failure = lane.name + ": " + text;
        }
    }

    const MessageFile& file_;
    const MessageLogs& logs_;
    std::map<EncoderId, MessageYield>& yields_;
    MessageAudit& audit_;
    std::map<TraceId, Progress> lanes_;
};

}  // namespace

MessageAudit audit_messages(std::span<const MessageFile> files, const MessageLogs& logs) {
    MessageAudit audit;
    std::map<EncoderId, MessageYield> yields;
    for (const MessageFile& file : files) {
        MessageComparison(file, logs, yields, audit).read();
    }
    for (auto& [encoder, yield] : yields) {
        audit.delivered += yield.messages.size();
        audit.useful_bytes += yield.bytes.size();
    }
    return audit;
}

}  // namespace tracefab::verify
