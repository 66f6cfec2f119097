#include "verify/gap_finder.hpp"

#include <algorithm>
#include <array>

#include "files/elf/symbols.hpp"
#include "verify/next_syncs.hpp"
#include "verify/segment_reader.hpp"

namespace tracefab {
namespace {

using verify::NextSyncs;
using verify::SpansOfCpu;

constexpr LossInfo overflow{"overflow", "the tracer's FIFO overflowed"};
// In the order of Coverage. What is traced and in no span was dropped.
constexpr std::array<LossInfo, 8> untraced_causes{
    {overflow,
     {"event_disabled", "perf had disabled the event after a truncated harvest, or for want of room in the ring"},
     {"event_refused", "the event could not start, since the sink or the tracer was busy or not ready"},
     {"no_path", "the CPU has no trace ID, or no path to the sink"},
     {"snapshot", "perf had disabled the event to take a snapshot"},
     {"cpu_offline", "tracing ended when the CPU went offline, and did not come back with it"},
     {"tracer_powered_down", "the tracer had lost its settings with its core's power, and nothing had restored them"},
     {"tracer_reset", "the tracer had been reset, and nothing had enabled it again"}}};

struct Spot {
    Segment segment;
    std::uint64_t index = 0;
};

/// Interpolates the times of a segment's instructions. They must be asked for in their order.
class SegmentTimes {
public:
    SegmentTimes(const Segment& segment, const std::shared_ptr<RecordingReader>& recording)
        : segment_(segment), recording_(recording) {}

    Time start_of(std::uint64_t index) { return after(segment_.retired_before(index)); }
    Time end_of(std::uint64_t index) { return after(segment_.retired_before(index) + 1); }

private:
    Time after(std::uint64_t retired) {
        const auto length = static_cast<double>((segment_.end - segment_.start).count());
        return segment_.start + Time{static_cast<std::uint64_t>(share_of(retired) * length)};
    }
    double share_of(std::uint64_t retired) {
        if (segment_.routine != nullptr || segment_.goes_round || !CycleWalk::is_needed_for(*recording_)) {
            return static_cast<double>(retired) / static_cast<double>(segment_.retired());
        }
        if (!walk_) {
            whole_ = std::max(start_walk().until(segment_.retired(), CycleWalk::AtKernel::GoOn), one_cycle);
            start_walk();
        }
        return static_cast<double>(walk_->until(retired, CycleWalk::AtKernel::GoOn).count()) /
               static_cast<double>(whole_.count());
    }
    CycleWalk& start_walk() {
        return walk_.emplace(recording_, segment_.task_number, segment_.task_offset, segment_.rates);
    }

    const Segment& segment_;
    const std::shared_ptr<RecordingReader>& recording_;
    std::optional<CycleWalk> walk_;
    Cycle whole_;
};

/// Calls `visit(index, count, cause)` for each part of the segment. The cause is null for a part that was delivered.
template <class Visit>
void for_each_part(const Segment& segment, CpuId cpu, const SpansOfCpu& all, Visit&& visit) {
    const auto of_cpu = all.find(cpu);
    const bool is_traced = segment.coverage == Coverage::Traced && of_cpu != all.end();
    const auto spans = is_traced ? std::span(of_cpu->second) : std::span<const verify::FateSpan>{};
    auto span = std::partition_point(spans.begin(), spans.end(), [&](const verify::FateSpan& each) {
        return each.first + each.count <= segment.position;
    });
    const std::uint64_t end = segment.position + segment.count;
    for (std::uint64_t at = segment.position, stop = 0; at != end; at = stop) {
        const LossInfo* cause = &cause_without_span(segment.coverage);
        stop = span != spans.end() ? std::min(end, span->first) : end;
        if (stop <= at) {
            cause = span->cause;
            stop = std::min(end, span->first + span->count);
            ++span;
        }
        visit(at - segment.position, stop - at, cause);
    }
}

struct FoundGap {
    Gap gap;
    Spot first;
    Spot last;

    std::uint64_t end_position() const { return last.segment.position + last.index + 1; }
};

/// Keeps the earliest gaps, and counts them all.
class GapList {
public:
    void add_cpu(std::size_t session, CpuId cpu, const SegmentList& segments, const SpansOfCpu& spans,
                 const std::shared_ptr<RecordingReader>& recording) {
        std::uint64_t delivered = 0;
        segments.for_each([&](const Segment& segment) {
            SegmentTimes times(segment, recording);
            for_each_part(segment, cpu, spans, [&](std::uint64_t index, std::uint64_t count, const LossInfo* cause) {
                if (open_ &&
                    (cause == nullptr || cause->name != open_->gap.cause.name || segment.task != open_->gap.task)) {
                    close();
                }
                delivered += cause == nullptr ? count : 0;
                if (cause == nullptr || is_unknown(*cause)) {
                    return;
                }
                if (!open_) {
                    const Spot first{segment, index};
                    open_ = {{.session = session,
                              .cpu = cpu,
                              .task = segment.task,
                              .start = times.start_of(index),
                              .cause = *cause,
                              .delivered_before = delivered},
                             first};
                }
                open_->gap.instructions += count;
                open_->last = {segment, index + count - 1};
                open_->gap.end = times.end_of(open_->last.index);
            });
        });
        close();
    }

    void find_next_syncs(std::span<const ExecutionLog> logs, const std::map<EncoderId, CpuId>& cpus) {
        keep_earliest();
        for (std::size_t session = 0; session < logs.size(); ++session) {
            NextSyncs syncs;
            for (const FoundGap& found : kept_) {
                if (found.gap.session == session) {
                    syncs.want(found.gap.cpu, found.end_position());
                }
            }
            syncs.search(logs[session].files, cpus);
            for (FoundGap& found : kept_) {
                if (found.gap.session == session) {
                    found.gap.next_sync = syncs.from(found.gap.cpu, found.end_position());
                }
            }
        }
    }

    Gaps named(const std::shared_ptr<RecordingReader>& recording) {
        Symbols symbols;
        SegmentReader reader(recording);
        const auto describe = [&](const Spot& place, Address& address, std::string& function) {
            address = reader.block_from(place.segment, place.index).start;
            function = readable_name(symbols.function_at(*place.segment.code, address));
        };
        for (FoundGap& found : kept_) {
            describe(found.first, found.gap.first_address, found.gap.first_function);
            describe(found.last, found.gap.last_address, found.gap.last_function);
            totals_.listed.push_back(found.gap);
        }
        return totals_;
    }

private:
    void close() {
        if (open_) {
            const Gap& gap = open_->gap;
            ++totals_.count;
            totals_.instructions += gap.instructions;
            totals_.history.add({gap.session, gap.cpu, gap.cause, gap.start, gap.end, gap.instructions});
            note_if_untraced(gap);
            kept_.push_back(*std::exchange(open_, std::nullopt));
        }
        if (kept_.size() == 2 * Gaps::most_listed) {
            keep_earliest();
        }
    }
    void note_if_untraced(const Gap& gap) {
        if (gap.cause.name != overflow.name &&
            std::ranges::count(untraced_causes, gap.cause.name, &LossInfo::name) != 0) {
            totals_.untraced += gap.instructions;
            if (gap.instructions > longest_untraced_) {
                longest_untraced_ = gap.instructions;
                totals_.why_untraced = gap.cause.meaning;
            }
        }
    }
    void keep_earliest() {
        std::ranges::stable_sort(kept_, {}, [](const FoundGap& found) { return found.gap.start; });
        kept_.resize(std::min(kept_.size(), Gaps::most_listed));
    }

    std::optional<FoundGap> open_;
    std::vector<FoundGap> kept_;
    Gaps totals_;
    std::uint64_t longest_untraced_ = 0;
};

}  // namespace

const LossInfo& cause_without_span(Coverage coverage) {
    return untraced_causes[raw(coverage)];
}

void add_missing(std::vector<MissingCount>& counts, const LossInfo& cause, std::uint64_t instructions) {
    const auto known = std::ranges::find(counts, cause.name, [](const MissingCount& each) { return each.cause.name; });
    (known != counts.end() ? *known : counts.emplace_back(MissingCount{cause})).instructions += instructions;
}

void add_lapses(const std::map<CpuId, std::vector<Lapse>>& lapses, SpansOfCpu& spans) {
    for (const auto& [cpu, of_cpu] : lapses) {
        for (const Lapse& lapse : of_cpu) {
            if (lapse.end != lapse.first) {
                spans[cpu].push_back(
                    {lapse.first, lapse.end - lapse.first, &cause_without_span(coverage_after(lapse.cause))});
            }
        }
        std::ranges::stable_sort(spans[cpu], {}, &verify::FateSpan::first);
    }
}

Gaps find_gaps(std::span<const ExecutionLog> logs, const SpansOfCpu& spans, const std::map<EncoderId, CpuId>& cpus,
               const std::shared_ptr<RecordingReader>& recording) {
    GapList list;
    for (std::size_t session = 0; session < logs.size() && !logs[session].counts_retired; ++session) {
        for (const auto& [cpu, segments] : logs[session].segments) {
            list.add_cpu(session, cpu, segments, spans, recording);
        }
    }
    list.find_next_syncs(logs, cpus);
    Gaps gaps = list.named(recording);
    gaps.include_unwanted = gaps.untraced != 0 && std::ranges::any_of(logs, &ExecutionLog::has_hidden);
    return gaps;
}

SessionTotals totals_of(const ExecutionLog& log, const SpansOfCpu& spans) {
    SessionTotals totals;
    for (const auto& [cpu, segments] : log.segments) {
        segments.for_each([&, cpu = cpu](const Segment& segment) {
            for_each_part(segment, cpu, spans,
                          [&](std::uint64_t /*index*/, std::uint64_t count, const LossInfo* cause) {
                              if (cause != nullptr) {
                                  add_missing(totals.missing, *cause, count);
                              } else if (segment.routine == nullptr) {
                                  totals.captured += count;
                              }
                          });
        });
    }
    return totals;
}

}  // namespace tracefab
