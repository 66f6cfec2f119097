#include "verify/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "verify/session_reading.hpp"

namespace tracefab::verify {
namespace {

constexpr LossInfo in_flight{"in_flight", "still in the fabric or in a buffer at the end"};
constexpr LossInfo elsewhere{"elsewhere", "delivered, but not in the buffer or under the trace ID that is described"};
// In the order of CodeDoubt.
constexpr std::array<LossInfo, 7> unfollowed_causes{
    {{"undecodable", "delivered, but cut off from the sync that a decoder needs"},
     {"no_image", "delivered, but a decoder cannot follow code that the files lack, such as generated or patched code"},
     {"ambiguous_code", "delivered, but other code has lain at the same address, and the file cannot tell which ran"},
     {"no_task", "delivered, but without context IDs a decoder cannot tell whose code ran"},
     {"reconfigured", "delivered, but the tracer was set up otherwise than the file says"},
     {"misled", "delivered, but an erratum of the tracer made the decoder lose its way"},
     {"damaged", "delivered, but the damage that was injected into the frames keeps it from decoding"}}};

FateSpan with_ledgers_cause(const TracedSpan& span) {
    // In the order of TracedSpan::Fate.
    const std::array causes{&elsewhere, &loss_causes[raw(span.cause)], &in_flight, unfollowed_causes.data()};
    return {span.first, span.count, causes[raw(span.fate)]};
}

/// Gives the instructions among `stretches` a new fate: all of them, or those that have `only` as their cause.
std::vector<FateSpan> overlaid(const std::vector<FateSpan>& spans, Stretches& stretches, const LossInfo* cause,
                               const LossInfo* only = nullptr) {
    std::vector<FateSpan> result;
    const auto add = [&result](std::uint64_t first, std::uint64_t end, const LossInfo* its_cause) {
        if (!result.empty() && result.back().first + result.back().count == first && result.back().cause == its_cause) {
            result.back().count += end - first;
        } else {
            result.push_back({first, end - first, its_cause});
        }
    };
    std::span<const Stretches::Stretch> rest = stretches.tidied();
    for (const FateSpan& span : spans) {
        const std::uint64_t end = span.first + span.count;
        for (std::uint64_t at = span.first, stop = 0; at != end; at = stop) {
            while (!rest.empty() && rest.front().end <= at) {
                rest = rest.subspan(1);
            }
            const bool is_among = !rest.empty() && rest.front().first <= at;
            stop = rest.empty() ? end : std::min(end, is_among ? rest.front().end : rest.front().first);
            add(at, stop, is_among && (only == nullptr || span.cause == only) ? cause : span.cause);
        }
    }
    return result;
}

std::vector<FateSpan> fates_of(const std::vector<TracedSpan>& in_ledger, CpuYield& yield) {
    std::vector<FateSpan> spans = list_of(in_ledger, with_ledgers_cause);
    for (auto& [doubt, held] : yield.perhaps_held) {
        spans = overlaid(spans, held, &unfollowed_causes[raw(doubt)], &elsewhere);
    }
    for (auto& [doubt, held] : yield.held) {
        spans = overlaid(spans, held, &unfollowed_causes[raw(doubt)]);
    }
    return overlaid(spans, yield.decoded, nullptr);
}

}  // namespace

bool is_of_delivered_bytes(const LossInfo& cause) {
    return cause.name == elsewhere.name || std::ranges::count(unfollowed_causes, cause.name, &LossInfo::name) != 0;
}

Audit audit(std::span<const ExecutionLog> logs, const Books& books, const std::shared_ptr<RecordingReader>& recording,
            Depth depth) {
    Audit result;
    Verdict verdict;
    Truth truth(logs, recording);
    Yield yield;
    Stretches strays;
    for (const Mapping& stray : books.strays) {
        strays.add(raw(stray.start), raw(stray.start + stray.size));
    }
    strays.tidied();
    for (const ExecutionLog& log : logs) {
        SessionReading reading;
        if (log.has_trace) {
            reading = read_session(log, {books.cpus, truth, strays, depth == Depth::Everything}, yield);
            if (reading.instructions == 0 && !reading.verdict.failure) {
                reading.verdict.failure = empty_trace_failure;
            }
        }
        result.instructions_of_session.push_back(reading.instructions);
        verdict.instructions += reading.verdict.instructions;
        if (reading.verdict.failure && !verdict.failure) {
            const std::size_t number = result.instructions_of_session.size();
            verdict.failure = (logs.size() > 1 ? fmt::format("session {}: ", number) : "") + *reading.verdict.failure;
        }
    }
    for (const auto& [cpu, spans] : books.spans) {
        result.spans[cpu] = fates_of(spans, yield.cpus[cpu]);
        result.useful_bytes += yield.cpus[cpu].useful_bytes.size();
    }
    result.misleading = yield.misleading;
    result.verdict = depth == Depth::Everything ? std::optional(verdict) : std::nullopt;
    return result;
}

}  // namespace tracefab::verify
