#include "decode/perf_contents.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "files/perf/kcore.hpp"

namespace tracefab::decode {
namespace {

struct KernelRecord {
    perf::Record record;
    perf::Origin origin;
    std::uint64_t position = 0;
};

/// In picoseconds. The counter runs from before the kernel's clock does.
WideUnsigned since_zero(Time time, const perf::Event& event) {
    const auto bits = static_cast<std::uint64_t>(event.time_at_zero);
    const WideUnsigned distance = WideUnsigned{event.time_at_zero < 0 ? 0 - bits : bits} * nanoseconds(1).count();
    const WideUnsigned now = time.count();
    // With less than this, a product with any clock fits.
    constexpr WideUnsigned longest = UINT64_MAX;
    return std::min(event.time_at_zero < 0 ? now + distance : now - std::min(now, distance), longest);
}

}  // namespace

/// Finds in the file the bytes that an AUX record speaks of.
class PerfContents::TraceIndex {
public:
    explicit TraceIndex(perf::Layout layout) : layout_(layout) {}

    void add(const perf::Auxtrace& copy, std::uint64_t position) {
        if (copy.size != 0) {
            copies_.try_emplace({perf::ring_of(layout_, copy.tid, copy.cpu), copy.offset + copy.size},
                                Extent{position, copy.size});
            furthest_ = std::max(furthest_, copy.offset + copy.size);
        }
    }

    /// As perf does. It is empty if the tool passed the harvest over, and nothing if the tool never got that far.
    std::optional<Extent> find(const perf::Aux& aux) const {
        const std::uint32_t ring = perf::ring_of(layout_, aux.origin.tid, aux.origin.cpu);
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

    /// Without those that end where another does, as a second snapshot of an idle ring would.
    std::vector<Extent> distinct_copies() const {
        std::vector<Extent> all;
        for (const auto& [place, copy] : copies_) {
            all.push_back(copy);
        }
        return all;
    }

private:
    perf::Layout layout_;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Extent> copies_;  ///< By ring and end.
    std::uint64_t furthest_ = 0;
};

PerfContents::PerfContents(const std::filesystem::path& recording, const std::filesystem::path& symfs,
                           const perf::OnBreak& on_break)
    : file_(perf::data_file(recording)) {
    perf::Reader reader(file_, on_break);
    event_ = reader.event();
    may_drop_trace_ = reader.is_from_simpleperf();
    TraceIndex index(event_.layout);
    std::vector<KernelRecord> records;
    std::optional<perf::KernelMmap> kernel;
    std::vector<perf::ModuleMmap> modules;
    std::vector<Buffer> whole_copies;
    while (const std::optional<perf::Record> record = reader.next()) {
        std::visit(
            [&]<class Kind>(const Kind& known) {
                if constexpr (std::is_same_v<Kind, perf::Auxtrace>) {
                    index.add(known, reader.trace_position());
                    copies_.push_back({reader.trace_position(), known.size});
                    whole_copies.push_back({{{known.tid, known.tid, known.cpu}, known.offset, known.size},
                                            copies_.back(),
                                            records.size()});
                } else if constexpr (std::is_same_v<Kind, perf::HardwareId>) {
                    hardware_ids_[known.cpu] = known;
                } else if constexpr (std::is_same_v<Kind, perf::KernelMmap>) {
                    kernel = kernel.value_or(known);
                } else if constexpr (std::is_same_v<Kind, perf::ModuleMmap>) {
                    modules.push_back(known);
                } else if constexpr (requires { known.origin; }) {
                    records.push_back({known, known.origin, reader.record_position()});
                }
            },
            *record);
    }
    is_broken_ = reader.is_broken();
    has_lost_records_ = reader.has_lost_records();
    is_piped_or_compressed_ = reader.is_piped_or_compressed();
    unpacked_trace_ = reader.unpacked_trace();
    code_.emplace(perf::ImageFinder(symfs, reader.build_ids()), event_);
    // Each CPU's records come from a ring of their own, so the file has them out of order.
    std::stable_sort(records.begin(), records.end(), [](const KernelRecord& one, const KernelRecord& other) {
        return one.origin.time < other.origin.time;
    });
    if (kernel) {
        code_->map_kernel(*kernel, perf::read_kcore(recording));
    }
    std::ranges::for_each(modules, [this](const perf::ModuleMmap& module) { code_->map_module(module); });
    CpuId started_on = perf::any_cpu;
    for (KernelRecord& entry : records) {
        times_.push_back(entry.origin.time);
        code_->apply(entry.record, entry.origin, times_.size());
        note_life_of_task(entry.record, entry.origin.tid);
        started_on = std::holds_alternative<perf::ItraceStart>(entry.record) ? entry.origin.cpu : started_on;
        if (auto* aux = std::get_if<perf::Aux>(&entry.record)) {
            if (aux->unformatted) {
                note_bare_source(aux->origin.cpu, started_on);
            }
            add_buffer(*aux, index, entry.position, on_break);
        }
    }
    // perf too takes each copy whole if no AUX record divides them.
    const auto is_aux = [](const KernelRecord& entry) { return std::holds_alternative<perf::Aux>(entry.record); };
    if (!has_lost_records_ && std::ranges::none_of(records, is_aux)) {
        buffers_ = std::move(whole_copies);
    }
    note_unused_copies(index);
    if (is_broken_) {
        clip_buffers();
    }
    code_->images().require_some();
}

void PerfContents::add_buffer(const perf::Aux& aux, const TraceIndex& index, std::uint64_t position,
                              const perf::OnBreak& on_break) {
    if (aux.size == 0 && !aux.truncated) {
        return;
    }
    const std::optional<Extent> bytes = aux.size != 0 ? index.find(aux) : Extent{};
    const Extent found = bytes.value_or(Extent{});
    const bool is_dropped = aux.size != 0 && found.size == 0 && (may_drop_trace_ || !aux.overwrite);
    buffers_.push_back({aux, found, times_.size(), is_dropped});
    if (!is_dropped || may_drop_trace_) {
        return;
    }
    const std::string cause = "no AUXTRACE record holds this AUX record's trace";
    if (bytes) {
        mismatches_.emplace_back(error_at(file_, position, cause).what());
    } else if (on_break) {
        on_break(error_at(file_, position, cause + "; the file is damaged"));
    } else {
        throw error_at(file_, position, cause + "; the file is damaged");
    }
}

void PerfContents::note_unused_copies(const TraceIndex& index) {
    std::set<std::uint64_t> used;
    for (const Buffer& buffer : buffers_) {
        if (buffer.bytes.size != 0) {
            used.insert(buffer.bytes.position);
        }
    }
    // A TRBE's driver pads its ring without a record, and the tool may copy just that.
    if (!used.empty() && std::ranges::any_of(event_.sources, &TraceSource::is_bare)) {
        return;
    }
    for (const Extent& copy : index.distinct_copies()) {
        if (const auto next = used.lower_bound(copy.position);
            next == used.end() || *next - copy.position >= copy.size) {
            const std::string cause = fmt::format("no AUX record speaks of these {} bytes of trace", copy.size);
            mismatches_.emplace_back(error_at(file_, copy.position, cause).what());
        }
    }
}

void PerfContents::clip_buffers() {
    const std::uint64_t end = FileReader(trace_file()).size();
    for (Buffer& buffer : buffers_) {
        buffer.bytes.size = std::min(buffer.bytes.size, end - std::min(end, buffer.bytes.position));
    }
}

std::filesystem::path PerfContents::trace_file() const {
    return unpacked_trace_ ? unpacked_trace_->path() : file_;
}

void PerfContents::note_bare_source(CpuId& cpu, CpuId started_on) {
    cpu = cpu == perf::any_cpu ? started_on : cpu;
    for (TraceSource& source : event_.sources) {
        source.is_bare |= cpu == perf::any_cpu || source.cpu == cpu;
    }
}

const TraceSource& PerfContents::source_of(CpuId cpu) const {
    if (event_.sources.empty()) {
        throw InputError(file_.string(), "the file has trace, but describes no tracer; it is damaged");
    }
    const auto found = std::ranges::find(event_.sources, cpu, &TraceSource::cpu);
    return found != event_.sources.end() ? *found : event_.sources.front();
}

void PerfContents::note_life_of_task(const perf::Record& record, TaskId task) {
    if (const auto* fork = std::get_if<perf::Fork>(&record)) {
        forks_.push_back(*fork);
        // The tool makes up a fork without a time for each task that it finds running.
        if (fork->origin.time != Time{}) {
            started_.insert(task);
        }
    } else if (const auto* comm = std::get_if<perf::Comm>(&record); comm != nullptr && comm->exec) {
        started_.insert(task);
    } else if (std::holds_alternative<perf::Exit>(record)) {
        exited_.insert(task);
    }
}

PerfContents::Sink PerfContents::sink_of(CpuId cpu) const {
    const auto found = hardware_ids_.find(cpu);
    return found == hardware_ids_.end() ? std::nullopt : found->second.sink;
}

std::map<PerfContents::Sink, std::vector<TraceSource>> PerfContents::sources() const {
    std::map<Sink, std::vector<TraceSource>> groups{{std::nullopt, {}}};
    for (const auto& [cpu, announced] : hardware_ids_) {
        groups[announced.sink];
    }
    for (TraceSource source : event_.sources) {
        if (const auto announced = hardware_ids_.find(source.cpu); announced != hardware_ids_.end()) {
            source.registers.trctraceidr = raw(announced->second.id);
            if (source.riscv) {
                source.riscv->atb_id = announced->second.id;
            }
        } else if (!hardware_ids_.empty()) {
            continue;
        }
        groups[sink_of(source.cpu)].push_back(source);
    }
    return groups;
}

CodeHistory::Moment PerfContents::moment_of(std::uint64_t timestamp) const {
    // Multiplied out, so that no timestamp is too large and no clock too slow. The return from a system call can
    // fall in the same tick as the call's record.
    const WideUnsigned scaled = (WideUnsigned{timestamp} + 1) * seconds(1).count();
    const auto happened = [&](Time time) { return since_zero(time, event_) * event_.timestamp_clock.count() < scaled; };
    return std::partition_point(times_.begin(), times_.end(), happened) - times_.begin();
}

std::uint64_t PerfContents::end_of(CodeHistory::Moment moment) const {
    if (moment == times_.size()) {
        return UINT64_MAX;
    }
    const WideUnsigned scaled = since_zero(times_[moment], event_) * event_.timestamp_clock.count();
    return static_cast<std::uint64_t>(std::min<WideUnsigned>(scaled / seconds(1).count(), UINT64_MAX));
}

}  // namespace tracefab::decode
