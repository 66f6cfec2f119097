#include <algorithm>
#include <iterator>
#include <map>
#include <vector>

#include "decode/buffer_decoder.hpp"
#include "decode/decode.hpp"
#include "files/image_cache.hpp"
#include "files/perf_reader.hpp"
#include "files/symfs.hpp"

namespace tracefab::decode {
namespace {

/// Follows mappings and forks to the code that each task had at the end.
class TaskTable {
public:
    explicit TaskTable(std::filesystem::path symfs) : symfs_(std::move(symfs)) {}

    void apply(const perf::Record& record) {
        if (const auto* mmap = std::get_if<perf::Mmap2>(&record)) {
            processes_[mmap->origin.pid].map(
                {mmap->start, mmap->size, mmap->file_offset, mmap->path, images_.load(symfs_file(symfs_, mmap->path))});
        } else if (const auto* fork = std::get_if<perf::Fork>(&record);
                   fork != nullptr && fork->origin.tid == fork->origin.pid) {
            processes_[fork->origin.pid] = processes_[fork->parent_pid];
        }
    }

    void add_thread(const perf::Origin& origin) { threads_[origin.tid] = &processes_[origin.pid]; }

    const AddressSpace* code_of(TaskId thread) const {
        const auto found = threads_.find(thread);
        return found == threads_.end() ? nullptr : found->second;
    }

private:
    std::filesystem::path symfs_;
    ImageCache images_;
    std::map<TaskId, const AddressSpace*> threads_;
    std::map<TaskId, AddressSpace> processes_;
};

/// Finds in the file the bytes that an AUX record speaks of.
class TraceIndex {
public:
    explicit TraceIndex(perf::Layout layout) : layout_(layout) {}

    void add(const perf::Auxtrace& copy, std::uint64_t position) {
        if (copy.size != 0) {
            copies_[{ring_of(copy.tid, copy.cpu), copy.offset}] = {copy.size, position};
        }
    }

    std::optional<std::uint64_t> position_of(const perf::Aux& aux) const {
        const std::uint32_t ring = ring_of(aux.origin.tid, aux.origin.cpu);
        const auto after = copies_.upper_bound({ring, aux.offset});
        if (after == copies_.begin()) {
            return std::nullopt;
        }
        const auto& [start, copy] = *std::prev(after);
        const std::uint64_t into = aux.offset - start.second;
        const bool covered = start.first == ring && into <= copy.size && aux.size <= copy.size - into;
        return covered ? std::optional(copy.position + into) : std::nullopt;
    }

private:
    struct Copy {
        std::uint64_t size = 0;
        std::uint64_t position = 0;
    };

    std::uint32_t ring_of(TaskId tid, CpuId cpu) const { return layout_ == perf::Layout::PerCpu ? raw(cpu) : raw(tid); }

    perf::Layout layout_;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Copy> copies_;  ///< By ring and offset.
};

struct KernelRecord {
    perf::Record record;
    perf::Origin origin;
    std::uint64_t position = 0;
};

/// Each CPU's records come from a ring of their own, so the file has them out of order.
std::vector<KernelRecord> read_in_time_order(perf::Reader& reader, TraceIndex& index) {
    std::vector<KernelRecord> records;
    while (const std::optional<perf::Record> record = reader.next()) {
        std::visit(
            [&]<class Kind>(const Kind& known) {
                if constexpr (std::is_same_v<Kind, perf::Auxtrace>) {
                    index.add(known, reader.trace_position());
                } else if constexpr (!std::is_same_v<Kind, perf::FinishedRound>) {
                    records.push_back({known, known.origin, reader.record_position()});
                }
            },
            *record);
    }
    std::stable_sort(records.begin(), records.end(), [](const KernelRecord& one, const KernelRecord& other) {
        return one.origin.time < other.origin.time;
    });
    return records;
}

}  // namespace

void decode_perf_data(const std::filesystem::path& file, const std::filesystem::path& symfs, TraceVisitor& visitor) {
    perf::Reader reader(file);
    const perf::Event& event = reader.event();
    TraceIndex index(event.layout);
    TaskTable tasks(symfs);
    struct Harvest {
        std::uint64_t position;
        std::uint64_t size;
        TaskId task;
    };
    std::vector<Harvest> harvests;
    for (const KernelRecord& entry : read_in_time_order(reader, index)) {
        tasks.add_thread(entry.origin);
        tasks.apply(entry.record);
        const auto* aux = std::get_if<perf::Aux>(&entry.record);
        if (aux == nullptr || aux->size == 0) {
            continue;
        }
        const std::optional<std::uint64_t> position = index.position_of(*aux);
        if (!position) {
            throw error_at(file, entry.position,
                           "no AUXTRACE record holds this AUX record's trace; the file is damaged");
        }
        // A CPU's ring holds the trace of any task, which only a context ID can name.
        harvests.push_back(
            {*position, aux->size, event.layout == perf::Layout::PerThread ? aux->origin.tid : unknown_task});
    }

    BufferDecoder decoder(
        event.sources, [&tasks](TaskId task) { return tasks.code_of(task); }, visitor, file.string());
    FileReader trace(file);
    for (const Harvest& harvest : harvests) {
        trace.seek(harvest.position);
        decoder.decode(trace, harvest.size, harvest.task);
    }
}

}  // namespace tracefab::decode
