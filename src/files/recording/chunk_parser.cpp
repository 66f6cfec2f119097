#include "files/recording/chunk_parser.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

namespace tracefab::recording {
namespace {

/// Whether a CPU could have done this.
bool is_possible(const Block& block) {
    const bool must_be_taken = block.branch != BranchKind::None && block.branch != BranchKind::Conditional;
    if (block.count == 0 || block.branch > BranchKind::Wait || block.end() < block.start) {
        return false;
    }
    return block.taken ? block.branch != BranchKind::None : !must_be_taken && block.next == block.end();
}

template <class Number = PathTable::Number>
std::vector<Number> read_numbers(Fields& fields) {
    static_assert(std::endian::native == std::endian::little);
    std::vector<Number> numbers(fields.count());
    if (const ByteView bytes = fields.take(std::span(numbers).size_bytes()); !bytes.empty()) {
        std::memcpy(numbers.data(), bytes.data(), bytes.size());
    }
    return numbers;
}

/// Null if it has no text.
std::shared_ptr<const StmWrite> read_stm_write(Fields& fields) {
    StmWrite write{fields.text(StmWrite::longest), fields.get<std::uint16_t>(), fields.flag(),
                   Time{fields.get<std::uint64_t>()}};
    fields.require(write.period <= KernelRequest::longest_sleep, "a trap is impossible");
    return write.text.empty() ? nullptr : std::make_shared<const StmWrite>(std::move(write));
}

void read_course(Fields& fields, Trap& trap) {
    trap.course = Course{fields.get<std::uint8_t>()};
    trap.handler = fields.address();
    const bool changes_privilege = fields.flag();
    const Privilege privilege = fields.flag() ? Privilege::Kernel : Privilege::User;
    trap.privilege = changes_privilege ? std::optional(privilege) : std::nullopt;
    fields.require(trap.course <= Course::Onward, "a trap is impossible");
}

/// From a path's number in the file to that in its PathTable.
PathTable::Number renumbered(PathTable::Number path, std::size_t extensions) {
    return static_cast<PathTable::Number>(path + extensions);
}

}  // namespace

ChunkParser::ChunkParser(SectionFile& file, const Directory& directory, std::size_t task, std::size_t number)
    : file_(file),
      directory_(directory),
      index_(directory.indices.at(task)),
      entry_(index_.chunks.at(number)),
      end_(directory.end_of(task, number)) {}

RecordedChunk ChunkParser::whole(std::shared_ptr<const PathTable> table) {
    if (file_.version() < 3) {
        return whole_of_one_section();
    }
    RecordedChunk chunk{.table = table ? std::move(table) : read_table(), .traps = traps()};
    const std::span blocks(chunk.table->blocks);
    Fields fields = file_.fields_of(entry_.section);
    const auto known_before = fields.get<std::uint32_t>();
    const auto known_after = fields.get<std::uint32_t>();
    fields.require(known_before <= known_after && known_after <= blocks.size(), "a chunk's new blocks are missing");
    chunk.new_blocks = blocks.subspan(known_before, known_after - known_before);

    chunk.order = read_numbers(fields);
    const std::size_t extensions = chunk.table->paths.size() - blocks.size();
    PathTable::Number highest = 0;
    for (PathTable::Number& path : chunk.order) {
        path = renumbered(path, extensions);
        highest = std::max(highest, path);
    }
    fields.require(chunk.order.empty() || highest < chunk.table->paths.size(),
                   "a chunk refers to a path that it lacks");
    if (directory_.extras.has_times) {
        chunk.times = read_numbers<EventRun::Cycles>(fields);
        fields.require(chunk.times.empty() || (chunk.times.size() == chunk.order.size() && extensions == 0),
                       "a chunk's times are not those of its blocks");
    } else {
        fields.reserved<std::uint32_t>("has times of another kind");
    }
    fields.require_end();
    find_places(chunk);
    return chunk;
}

std::vector<RecordedTrap> ChunkParser::traps() {
    if (file_.version() < 3) {
        return whole_of_one_section().traps;
    }
    if (entry_.traps.size == 0) {
        return {};
    }
    Fields fields = file_.fields_of(entry_.traps);
    std::vector<RecordedTrap> traps = read_traps(fields, most_numbers);
    fields.require_end();
    return traps;
}

RecordedChunk ChunkParser::outline() {
    RecordedChunk chunk{.traps = traps()};
    std::vector<CpuEvent> blocks;
    std::uint64_t retired = entry_.first_instruction;
    const auto run_to = [&](std::uint64_t end) {
        while (retired < end) {
            require(blocks.size() < most_numbers, "a chunk has too many instructions");
            Block block{.count = static_cast<std::uint32_t>(std::min<std::uint64_t>(end - retired, UINT32_MAX))};
            block.next = block.end();
            blocks.emplace_back(block);
            retired += block.count;
        }
    };
    for (const RecordedTrap& trap : chunk.traps) {
        run_to(trap.retired);
    }
    run_to(end_);
    chunk.order.resize(blocks.size());
    std::iota(chunk.order.begin(), chunk.order.end(), 0);
    chunk.table = std::make_shared<PathTable>(std::move(blocks), std::span<const PathTable::Extension>());
    find_places(chunk);
    return chunk;
}

RecordedChunk ChunkParser::whole_of_one_section() {
    Fields fields = file_.fields_of(entry_.section);
    RecordedChunk chunk{.table =
                            std::make_shared<PathTable>(read_blocks(fields), std::span<const PathTable::Extension>())};
    chunk.new_blocks = chunk.table->blocks;
    const std::span paths(chunk.table->paths);
    chunk.traps = read_traps(fields, most_numbers - paths.size());
    chunk.order = read_numbers(fields);
    fields.require_end();

    std::size_t blocks = 0;
    std::size_t traps = 0;
    std::uint64_t retired = entry_.first_instruction;
    for (const PathTable::Number event : chunk.order) {
        if (event < paths.size()) [[likely]] {
            chunk.order[blocks++] = event;
            retired += paths[event].instructions;
        } else {
            fields.require(traps < chunk.traps.size() && event == paths.size() + traps,
                           "a chunk refers to an event that it lacks");
            chunk.traps[traps++].retired = retired;
        }
    }
    chunk.order.resize(blocks);
    chunk.traps.resize(traps);
    find_places(chunk);
    return chunk;
}

std::shared_ptr<const PathTable> ChunkParser::read_table() {
    Fields fields = file_.fields_of(index_.tables[entry_.table]);
    std::vector<CpuEvent> blocks = read_blocks(fields);
    std::vector<PathTable::Extension> extensions(fields.count(most_numbers - blocks.size()));
    std::vector<std::uint8_t> sizes(extensions.size(), PathTable::Extension::size);
    for (std::size_t path = extensions.size(); path-- > 0;) {
        PathTable::Extension& extension = extensions[path];
        if (const auto written = fields.get<PathTable::Number>(); written != no_shorter_path) {
            const PathTable::Number shorter = renumbered(written, extensions.size());
            fields.require(shorter > path && shorter < sizes.size() && sizes[shorter] < PathTable::longest_path,
                           "a path is impossible");
            extension.shorter = shorter;
            sizes[path] += sizes[shorter];
        }
        for (PathTable::Number& block : extension.blocks) {
            block = fields.get<PathTable::Number>();
            fields.require(block < blocks.size(), "a path is impossible");
        }
    }
    fields.require_end();
    return std::make_shared<PathTable>(std::move(blocks), extensions);
}

std::vector<CpuEvent> ChunkParser::read_blocks(Fields& fields) const {
    std::vector<CpuEvent> blocks(fields.count(most_numbers));
    for (CpuEvent& event : blocks) {
        const Address start = fields.address();
        const Block block{.start = start,
                          .next = start + fields.get<std::uint64_t>(),
                          .short_mask = fields.get<std::uint64_t>(),
                          .count = fields.get<std::uint32_t>(),
                          .branch = BranchKind{fields.get<std::uint8_t>()},
                          .taken = fields.flag()};
        if (file_.version() >= 3) {
            fields.reserved<std::uint8_t>("has conditions on any kind of branch");
            fields.reserved<std::uint8_t>("has a second instruction set");
            fields.reserved<std::uint8_t>("has exception levels");
        }
        fields.require(is_possible(block), "a block is impossible");
        event = block;
    }
    return blocks;
}

std::vector<RecordedTrap> ChunkParser::read_traps(Fields& fields, std::size_t most) const {
    std::vector<RecordedTrap> traps(fields.count(most));
    std::uint64_t retired = entry_.first_instruction;
    std::size_t mappings = 0;
    for (RecordedTrap& recorded : traps) {
        if (file_.version() >= 3) {
            const auto instructions = fields.get<std::uint64_t>();
            fields.require(instructions <= end_ - retired, "a trap lies beyond its chunk");
            recorded.retired = retired += instructions;
            fields.reserved<std::uint64_t>("has times for its traps");
        }
        recorded.trap = {TrapKind{fields.get<std::uint8_t>()}, fields.address()};
        const auto system_call = fields.get<std::uint32_t>();
        const auto sleep = fields.get<std::uint64_t>();
        fields.require(
            recorded.trap.kind <= TrapKind::Undefined && sleep <= whole_nanoseconds(KernelRequest::longest_sleep),
            "a trap is impossible");
        const bool exits = fields.flag();
        recorded.request = {system_call, nanoseconds(sleep), directory_.read_mappings(fields), exits};
        mappings += recorded.request.mappings.size();
        fields.require(mappings <= most_mappings, "a chunk has too many mappings");
        if (file_.version() >= 2) {
            read_relations(fields, recorded.request);
        }
        if (directory_.extras.has_messages) {
            recorded.request.stm_write = read_stm_write(fields);
        }
        if (directory_.extras.is_imported) {
            read_course(fields, recorded.trap);
        }
    }
    return traps;
}

void ChunkParser::read_relations(Fields& fields, KernelRequest& request) const {
    const auto task = [&] {
        const TaskId id{fields.get<std::uint32_t>()};
        fields.require(id == TaskId{} || directory_.find_task(id), "a trap names a task that the recording lacks");
        return id;
    };
    request.starts = task();
    request.awaits.resize(fields.count(most_tasks));
    for (Milestone& milestone : request.awaits) {
        milestone = {task(), fields.get<std::uint64_t>()};
    }
    const bool execs = fields.flag();
    const std::string name = fields.text(longest_task_name);
    request.exec = execs ? std::optional(name) : std::nullopt;
    request.printed = fields.get<std::uint32_t>();
    request.affinity.resize(fields.count(most_cpus));
    for (CpuId& cpu : request.affinity) {
        cpu = CpuId{fields.get<std::uint32_t>()};
    }
}

void ChunkParser::find_places(RecordedChunk& chunk) const {
    const bool traps_fit = chunk.find_places(entry_.first_instruction);
    require(chunk.marks.back() == end_, "a chunk's instruction count differs from the index");
    require(traps_fit, "a trap lies inside a path");
}

void ChunkParser::require(bool condition, std::string_view cause) const {
    Fields({}, file_.path(), entry_.section.offset).require(condition, cause);
}

}  // namespace tracefab::recording
