#include <algorithm>
#include <map>
#include <vector>

#include "decode/code_history.hpp"
#include "decode/decode.hpp"
#include "decode/etm4/buffer_decoder.hpp"
#include "decode/riscv/buffer_decoder.hpp"
#include "files/perf/reader.hpp"
#include "files/riscv/source_choice.hpp"

namespace tracefab::decode {
namespace {

/// Finds in the file the bytes that an AUX record speaks of.
class TraceIndex {
public:
    explicit TraceIndex(perf::Layout layout) : layout_(layout) {}

    struct Extent {
        std::uint64_t position = 0;
        std::uint64_t size = 0;
    };

    void add(const perf::Auxtrace& copy, std::uint64_t position) {
        if (copy.size != 0) {
            copies_.try_emplace({ring_of(copy.tid, copy.cpu), copy.offset + copy.size}, Extent{position, copy.size});
            furthest_ = std::max(furthest_, copy.offset + copy.size);
        }
    }

    /// As perf does. It is empty if the tool passed the harvest over, and nothing if the tool never got that far.
    std::optional<Extent> find(const perf::Aux& aux) const {
        const std::uint32_t ring = ring_of(aux.origin.tid, aux.origin.cpu);
        const std::uint64_t end = aux.offset + aux.size;
        const auto found = copies_.lower_bound({ring, end});
        if (found == copies_.end() || found->first.first != ring) {
            // A thread that gets a new ID at an exec keeps its ring.
            return layout_ == perf::Layout::PerThread && end < furthest_ ? std::optional(Extent{}) : std::nullopt;
        }
        const Extent& copy = found->second;
        const std::uint64_t size = aux.overwrite ? std::min(aux.size, copy.size) : aux.size;
        const std::uint64_t after = found->first.second - end;
        const bool covered = after <= copy.size && size <= copy.size - after;
        return covered ? Extent{copy.position + (copy.size - after - size), size} : Extent{};
    }

private:
    std::uint32_t ring_of(TaskId tid, CpuId cpu) const { return layout_ == perf::Layout::PerCpu ? raw(cpu) : raw(tid); }

    perf::Layout layout_;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Extent> copies_;  ///< By ring and end.
    std::uint64_t furthest_ = 0;
};

struct KernelRecord {
    perf::Record record;
    perf::Origin origin;
    std::uint64_t position = 0;
};

/// All of a file but its trace.
struct Contents {
    explicit Contents(perf::Reader& reader) : index(reader.event().layout) {
        while (const std::optional<perf::Record> record = reader.next()) {
            std::visit(
                [&]<class Kind>(const Kind& known) {
                    if constexpr (std::is_same_v<Kind, perf::Auxtrace>) {
                        index.add(known, reader.trace_position());
                    } else if constexpr (std::is_same_v<Kind, perf::HardwareId>) {
                        hardware_ids[known.cpu] = known;
                    } else if constexpr (std::is_same_v<Kind, perf::KernelMmap>) {
                        maps_kernel = true;
                    } else if constexpr (!std::is_same_v<Kind, perf::FinishedRound>) {
                        records.push_back({known, known.origin, reader.record_position()});
                    }
                },
                *record);
        }
        // Each CPU's records come from a ring of their own, so the file has them out of order.
        std::stable_sort(records.begin(), records.end(), [](const KernelRecord& one, const KernelRecord& other) {
            return one.origin.time < other.origin.time;
        });
    }

    /// None where trace IDs are unique in the whole system.
    std::optional<std::uint32_t> sink_of(CpuId cpu) const {
        const auto found = hardware_ids.find(cpu);
        return found == hardware_ids.end() ? std::nullopt : found->second.sink;
    }

    CodeHistory::Moment moment_of(std::uint64_t timestamp, Frequency clock) const {
        // Multiplied out, so that no timestamp is too large and no clock too slow. The return from a system call can
        // fall in the same tick as the call's record.
        const WideUnsigned scaled = (WideUnsigned{timestamp} + 1) * seconds(1).count();
        const auto happened = [&](const KernelRecord& record) {
            return WideUnsigned{record.origin.time.count()} * clock.count() < scaled;
        };
        return std::partition_point(records.begin(), records.end(), happened) - records.begin();
    }

    /// The first timestamp of a later moment.
    std::uint64_t end_of(CodeHistory::Moment moment, Frequency clock) const {
        if (moment == records.size()) {
            return UINT64_MAX;
        }
        const WideUnsigned scaled = WideUnsigned{records[moment].origin.time.count()} * clock.count();
        return static_cast<std::uint64_t>(std::min<WideUnsigned>(scaled / seconds(1).count(), UINT64_MAX));
    }

    TraceIndex index;
    std::vector<KernelRecord> records;  ///< In the order of their times.
    std::map<CpuId, perf::HardwareId> hardware_ids;
    bool maps_kernel = false;
};

using SourcesBySink = std::map<std::optional<std::uint32_t>, std::vector<TraceSource>>;

/// Where the kernel announces IDs, a CPU without one never traced.
SourcesBySink sources_by_sink(const perf::Event& event, const Contents& contents) {
    SourcesBySink groups{{std::nullopt, {}}};
    for (const auto& [cpu, announced] : contents.hardware_ids) {
        groups[announced.sink];
    }
    for (TraceSource source : event.sources) {
        if (const auto announced = contents.hardware_ids.find(source.cpu); announced != contents.hardware_ids.end()) {
            source.registers.trctraceidr = raw(announced->second.id);
            if (source.riscv) {
                source.riscv->atb_id = announced->second.id;
            }
        } else if (!contents.hardware_ids.empty()) {
            continue;
        }
        groups[contents.sink_of(source.cpu)].push_back(source);
    }
    return groups;
}

struct Harvest {
    const perf::Aux* aux = nullptr;
    TraceIndex::Extent bytes;
    CodeHistory::Moment moment = 0;
};

std::vector<Harvest> harvests_of(const Contents& contents, const std::filesystem::path& file) {
    std::vector<Harvest> harvests;
    CodeHistory::Moment moment = 0;
    for (const KernelRecord& entry : contents.records) {
        ++moment;
        const auto* aux = std::get_if<perf::Aux>(&entry.record);
        if (aux == nullptr || aux->size == 0) {
            continue;
        }
        const std::optional<TraceIndex::Extent> bytes = contents.index.find(*aux);
        if (!bytes && !aux->overwrite) {
            throw error_at(file, entry.position,
                           "no AUXTRACE record holds this AUX record's trace; the file is damaged");
        }
        if (bytes && bytes->size != 0) {
            harvests.push_back({aux, *bytes, moment});
        }
    }
    return harvests;
}

CodeHistory history_of(const Contents& contents, const std::filesystem::path& symfs, bool is_timed) {
    CodeHistory history(symfs, is_timed);
    if (contents.maps_kernel) {
        history.map_kernel();
    }
    CodeHistory::Moment moment = 0;
    for (const KernelRecord& entry : contents.records) {
        history.apply(entry.record, entry.origin, ++moment);
    }
    return history;
}

void announce_forks(const Contents& contents, TraceVisitor& visitor) {
    for (const KernelRecord& entry : contents.records) {
        if (const auto* fork = std::get_if<perf::Fork>(&entry.record)) {
            visitor.task_forked(fork->parent_tid, entry.origin.tid, entry.origin.tid != entry.origin.pid);
        }
    }
}

}  // namespace

void decode_perf_data(const std::filesystem::path& file, const std::filesystem::path& symfs, TraceVisitor& visitor) {
    perf::Reader reader(file);
    const perf::Event& event = reader.event();
    const bool per_cpu = event.layout == perf::Layout::PerCpu;
    const Contents contents(reader);
    const CodeHistory history = history_of(contents, symfs, event.is_timed());
    announce_forks(contents, visitor);

    CodeHistory::Moment harvested = 0;
    const CodeOfTask code_of = [&](TaskId task, std::optional<std::uint64_t> timestamp) {
        if (!per_cpu || !timestamp) {
            return history.code_of(task, harvested);
        }
        const CodeHistory::Moment moment = contents.moment_of(*timestamp, event.timestamp_clock);
        Code code = history.code_of(task, moment);
        code.good_until = contents.end_of(moment, event.timestamp_clock);
        return code;
    };
    const SourcesBySink sources = sources_by_sink(event, contents);
    std::optional<RiscvBufferDecoder> riscv;
    std::map<std::optional<std::uint32_t>, BufferDecoder> decoders;
    if (are_riscv(event.sources)) {
        riscv.emplace(code_of, visitor);
    } else {
        for (const auto& [sink, etms] : sources) {
            decoders.try_emplace(sink, etms, code_of, visitor, file.string());
        }
    }
    FileReader trace(file);
    for (const Harvest& harvest : harvests_of(contents, file)) {
        const perf::Origin& origin = harvest.aux->origin;
        harvested = harvest.moment;
        trace.seek(harvest.bytes.position);
        visitor.next_buffer();
        if (!visitor.wants_buffer()) {
            continue;
        }
        // A CPU's ring holds the trace of any task, which only a context ID can name.
        const TaskId task = per_cpu ? unknown_task : origin.tid;
        if (riscv) {
            riscv->start_buffer(sources.at(contents.sink_of(origin.cpu)), task, origin.cpu);
            riscv->decode(trace, harvest.bytes.size);
        } else {
            decoders.at(contents.sink_of(origin.cpu)).decode(trace, harvest.bytes.size, task);
        }
    }
}

}  // namespace tracefab::decode
