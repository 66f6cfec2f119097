#include "files/recording/reader.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "host/lists.hpp"

namespace tracefab {
namespace {

constexpr std::size_t most_distinct_events = std::numeric_limits<RecordedChunk::Id>::max() + 1;
constexpr std::uint64_t most_cached_bytes = 32 * mebibyte;

std::uint64_t bytes_in(const RecordedChunk& chunk) {
    return sizeof(chunk) + std::span(chunk.events).size_bytes() + std::span(chunk.requests).size_bytes() +
           std::span(chunk.order).size_bytes() + std::span(chunk.marks).size_bytes() +
           std::span(chunk.traps).size_bytes();
}

InputError damage_at(const std::filesystem::path& path, std::uint64_t offset, std::string_view cause) {
    return error_at(path, offset, fmt::format("the recording is damaged: {}; copy or capture it again", cause));
}

/// Whether a CPU could have done this.
bool is_possible(const Block& block) {
    const bool must_be_taken = block.branch != BranchKind::None && block.branch != BranchKind::Conditional;
    if (block.count == 0 || block.branch > BranchKind::Swap || block.end() < block.start) {
        return false;
    }
    return block.taken ? block.branch != BranchKind::None : !must_be_taken && block.next == block.end();
}

}  // namespace

/// The fields of one section. They have no offset of their own in the file, so errors give the section's.
class RecordingReader::Fields {
public:
    Fields(ByteView bytes, const std::filesystem::path& path, std::uint64_t offset)
        : rest_(bytes), path_(path), offset_(offset) {}

    void require(bool condition, std::string_view cause) const {
        if (!condition) {
            throw damage_at(path_, offset_, cause);
        }
    }
    InputError error(const std::string& cause) const { return error_at(path_, offset_, cause); }
    void require_end() const { require(rest_.empty(), "a section goes on after its last field"); }

    ByteView take(std::uint64_t size) {
        require(size <= rest_.size(), "a section ends inside a field");
        const ByteView taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }
    template <class Number>
    Number get() {
        return get_le<Number>(take(sizeof(Number)));
    }
    std::size_t count(std::uint64_t most = std::numeric_limits<std::uint32_t>::max()) {
        const auto items = get<std::uint32_t>();
        require(items <= most && items <= rest_.size(), "a list is too long");
        return items;
    }
    bool flag() { return get<std::uint8_t>() != 0; }
    Address address() { return Address{get<std::uint64_t>()}; }
    std::string text(std::uint64_t longest) {
        const ByteView letters = take(count(longest));
        return {letters.begin(), letters.end()};
    }
    recording::Section section() {
        return {get<std::uint64_t>(), get<std::uint64_t>(), get<std::uint64_t>(), get<std::uint32_t>()};
    }
    Block block() {
        const Address start = address();
        const Block read{.start = start,
                         .next = start + get<std::uint64_t>(),
                         .short_mask = get<std::uint64_t>(),
                         .count = get<std::uint32_t>(),
                         .branch = BranchKind{get<std::uint8_t>()},
                         .taken = flag()};
        require(is_possible(read), "a block is impossible");
        return read;
    }

private:
    ByteView rest_;
    const std::filesystem::path& path_;
    std::uint64_t offset_;
};

RecordingReader::RecordingReader(const std::filesystem::path& path) : file_(path) {
    check_header();
    const recording::Section place = read_trailer();
    unpack(place, recording::most_directory_bytes, unpacked_);
    Fields directory(unpacked_, file_.path(), place.offset);
    cut_ = directory.flag();
    read_images(directory);
    std::size_t mappings = 0;
    for (std::size_t left = directory.count(recording::most_tasks); left > 0; --left) {
        read_task(directory);
        mappings += tasks_.back().initial_mappings.size();
        directory.require(mappings <= recording::most_mappings, "it has too many mappings");
    }
    directory.require(!tasks_.empty(), "it has no task");
    directory.require_end();
    // Tasks that shared their chunks could make a small file take hours to check.
    std::uint64_t stored = 0;
    for (const std::vector<recording::IndexEntry>& index : indices_) {
        for (const recording::IndexEntry& entry : index) {
            stored += read_stored(entry.section, recording::most_chunk_bytes).size();
            directory.require(stored <= file_.size(), "its chunks overlap");
        }
    }
}

void RecordingReader::check_header() {
    const Bytes magic = file_.read(std::min(file_.size(), recording::first_magic.size()));
    if (!std::ranges::equal(magic, bytes_of(recording::first_magic).first(magic.size()))) {
        throw error_at(file_.path(), 0, "this is not a recording; make one with 'tracefab capture'");
    }
    if (file_.size() < recording::header_size) {
        return;  // It has no trailer either.
    }
    version_ = file_.get<std::uint32_t>();
    if (version_ == 0 || version_ > recording::format_version) {
        throw error_at(
            file_.path(), magic.size(),
            fmt::format("the recording has format {}, and this tracefab reads formats up to {}; use a newer one",
                        version_, recording::format_version));
    }
}

recording::Section RecordingReader::read_trailer() {
    if (file_.size() >= recording::header_size + recording::trailer_size) {
        const std::uint64_t offset = file_.size() - recording::trailer_size;
        file_.seek(offset);
        const Bytes bytes = file_.read(recording::trailer_size);
        Fields trailer(bytes, file_.path(), offset);
        const recording::Section directory = trailer.section();
        if (std::ranges::equal(trailer.take(recording::last_magic.size()), bytes_of(recording::last_magic))) {
            trailer.require(directory.offset <= offset && directory.stored_size == offset - directory.offset,
                            "the trailer does not lead to the directory");
            return directory;
        }
    }
    throw error_at(file_.path(), file_.size(),
                   "the recording is cut off: the file ends without its end marker; copy or capture it again");
}

void RecordingReader::read_images(Fields& directory) {
    std::uint64_t room = recording::most_image_bytes;
    std::set<std::string> paths;
    for (std::size_t left = directory.count(recording::most_mappings); left > 0; --left) {
        std::string path = directory.text(recording::longest_path);
        directory.require(recording::is_safe_image_path(path),
                          "the path of an image is not absolute, or holds '..' or a control character");
        directory.require(paths.insert(path).second, "two images have the same path");
        const auto content = std::make_shared<Bytes>();
        unpack(directory.section(), room, *content);
        room -= content->size();
        images_.push_back({std::move(path), content});
    }
}

void RecordingReader::read_task(Fields& directory) {
    RecordedTask& task = tasks_.emplace_back();
    task.id = TaskId{directory.get<std::uint32_t>()};
    task.parent = TaskId{directory.get<std::uint32_t>()};
    directory.require(raw(task.id) > 0 && raw(task.id) <= recording::highest_task_id, "a task's ID is out of range");
    const auto machine = directory.get<std::uint16_t>();
    task.isa = isa_of_elf_machine(machine);
    if (task.isa == nullptr) {
        throw directory.error(
            fmt::format("the recording is of ELF machine {}, which this tracefab lacks; use a newer one", machine));
    }
    task.name = directory.text(recording::longest_task_name);
    task.thread_of = TaskId{version_ >= 2 ? directory.get<std::uint32_t>() : 0};
    directory.require(task.thread_of == TaskId{} || find_task(task.thread_of), "a thread belongs to no process");
    directory.require(task_numbers_.emplace(task.id, tasks_.size() - 1).second, "two tasks have the same ID");
    task.initial_mappings = read_mappings(directory);
    task.instructions = directory.get<std::uint64_t>();

    std::vector<recording::IndexEntry>& index = indices_.emplace_back();
    for (std::size_t left = directory.count(); left > 0; --left) {
        const recording::IndexEntry entry{directory.section(), directory.get<std::uint64_t>()};
        const bool in_order = index.empty() ? entry.first_instruction == 0
                                            : entry.first_instruction >= index.back().first_instruction &&
                                                  entry.section.offset > index.back().section.offset;
        directory.require(in_order && entry.first_instruction <= task.instructions, "the index is out of order");
        index.push_back(entry);
    }
    directory.require(!index.empty() || task.instructions == 0, "a task's events are missing");
    knowledge_.emplace_back(index.size());
}

std::vector<Mapping> RecordingReader::read_mappings(Fields& fields) const {
    std::vector<Mapping> mappings(fields.count(recording::most_mappings));
    for (Mapping& mapping : mappings) {
        mapping.start = fields.address();
        mapping.size = fields.get<std::uint64_t>();
        mapping.file_offset = fields.get<std::uint64_t>();
        const auto image = fields.get<std::uint32_t>();
        fields.require(image < images_.size(), "a mapping names no image");
        mapping.path = images_[image].path;
        mapping.file = images_[image].content;
        fields.require(mapping.start + mapping.size > mapping.start && mapping.file_offset < mapping.file->size(),
                       "a mapping is empty, or lies outside its image");
    }
    return mappings;
}

std::vector<std::string> RecordingReader::image_paths() const {
    return list_of(images_, &Image::path);
}

std::size_t RecordingReader::chunk_after(std::size_t task, std::uint64_t retired) const {
    const std::vector<recording::IndexEntry>& index = indices_.at(task);
    const auto later = std::partition_point(index.begin(), index.end(), [retired](const recording::IndexEntry& entry) {
        return entry.first_instruction < retired;
    });
    return later == index.begin() ? 0 : later - index.begin() - 1;
}

void RecordingReader::read_chunk(std::size_t task, std::size_t number, RecordedChunk& chunk) {
    const std::vector<recording::IndexEntry>& index = indices_.at(task);
    const recording::IndexEntry& entry = index.at(number);
    unpack(entry.section, recording::most_chunk_bytes, unpacked_);
    Fields fields(unpacked_, file_.path(), entry.section.offset);

    chunk.first_instruction = entry.first_instruction;
    chunk.events.clear();
    chunk.requests.clear();
    chunk.first_trap = fields.count(most_distinct_events);
    std::vector<std::uint32_t> lengths(chunk.first_trap);
    for (std::uint32_t& length : lengths) {
        const Block block = fields.block();
        chunk.events.emplace_back(block);
        length = block.count;
    }
    std::size_t mappings = 0;
    for (std::size_t left = fields.count(most_distinct_events - chunk.first_trap); left > 0; --left) {
        read_trap(fields, chunk);
        mappings += chunk.requests.back().mappings.size();
        fields.require(mappings <= recording::most_mappings, "a chunk has too many mappings");
    }
    lengths.resize(chunk.events.size());

    read_order(fields, lengths, chunk);
    fields.require_end();
    const bool last = number + 1 == index.size();
    fields.require(chunk.marks.back() == (last ? tasks_[task].instructions : index[number + 1].first_instruction),
                   "a chunk's instruction count differs from the index");
}

void RecordingReader::read_order(Fields& fields, std::span<const std::uint32_t> lengths, RecordedChunk& chunk) {
    chunk.order.resize(fields.count());
    chunk.marks.assign(1, chunk.first_instruction);
    chunk.traps.clear();
    ByteView ids = fields.take(chunk.order.size() * sizeof(RecordedChunk::Id));
    const std::size_t first_trap = chunk.first_trap;
    for (std::size_t position = 0; position < chunk.order.size();) {
        const std::size_t end = std::min(position + RecordedChunk::events_per_mark, chunk.order.size());
        std::uint64_t retired = chunk.marks.back();
        for (; position < end; ++position) {
            const auto id = get_le<RecordedChunk::Id>(ids.subspan(position * sizeof(RecordedChunk::Id)));
            if (id >= first_trap) [[unlikely]] {
                fields.require(id < lengths.size(), "a chunk refers to an event that it lacks");
                chunk.traps.push_back(static_cast<std::uint32_t>(position));
            }
            chunk.order[position] = id;
            retired += lengths[id];
        }
        chunk.marks.push_back(retired);
    }
}

std::shared_ptr<const RecordedChunk> RecordingReader::share_chunk(std::size_t task, std::size_t number) {
    Knowledge& known = knowledge_.at(task).at(number);
    if (known.cached) {
        return known.cached;
    }
    auto chunk = std::make_shared<RecordedChunk>();
    read_chunk(task, number, *chunk);
    if (!known.is_read && on_first_read) {
        on_first_read(tasks_[task], *chunk);
    }
    if (std::exchange(known.is_read, true)) {
        keep(known, chunk);
    } else if (chunk->traps.empty()) {
        known.clear_chunks = 1;
    } else {
        known.clear_instructions = chunk->retired_before(chunk->traps.front()) - chunk->first_instruction;
    }
    return chunk;
}

void RecordingReader::keep(Knowledge& known, std::shared_ptr<const RecordedChunk> chunk) {
    cached_bytes_ += bytes_in(*chunk);
    known.cached = std::move(chunk);
    cached_.push_back(&known);
    for (; cached_bytes_ > most_cached_bytes; cached_.pop_front()) {
        cached_bytes_ -= bytes_in(*std::exchange(cached_.front()->cached, nullptr));
    }
}

std::uint64_t RecordingReader::clear_until(std::size_t task, std::size_t number) {
    std::vector<Knowledge>& known = knowledge_.at(task);
    std::size_t stop = number;
    while (stop < known.size() && known[stop].clear_chunks != 0) {
        stop += known[stop].clear_chunks;
    }
    // The next search from any chunk on the way takes one step.
    while (number < stop) {
        number += std::exchange(known[number].clear_chunks, stop - number);
    }
    return stop < known.size() ? indices_[task][stop].first_instruction + known[stop].clear_instructions
                               : tasks_[task].instructions;
}

void RecordingReader::read_trap(Fields& fields, RecordedChunk& chunk) const {
    const Trap trap{TrapKind{fields.get<std::uint8_t>()}, fields.address()};
    const auto system_call = fields.get<std::uint32_t>();
    const auto sleep = fields.get<std::uint64_t>();
    fields.require(trap.kind <= TrapKind::Undefined && sleep <= whole_nanoseconds(KernelRequest::longest_sleep),
                   "a trap is impossible");
    const bool exits = fields.flag();
    chunk.events.emplace_back(trap);
    chunk.requests.push_back({system_call, nanoseconds(sleep), read_mappings(fields), exits});
    if (version_ >= 2) {
        read_relations(fields, chunk.requests.back());
    }
}

void RecordingReader::read_relations(Fields& fields, KernelRequest& request) const {
    const auto task = [&] {
        const TaskId id{fields.get<std::uint32_t>()};
        fields.require(id == TaskId{} || find_task(id), "a trap names a task that the recording lacks");
        return id;
    };
    request.starts = task();
    request.awaits.resize(fields.count(recording::most_tasks));
    for (Milestone& milestone : request.awaits) {
        milestone = {task(), fields.get<std::uint64_t>()};
    }
    const bool execs = fields.flag();
    const std::string name = fields.text(recording::longest_task_name);
    request.exec = execs ? std::optional(name) : std::nullopt;
    request.printed = fields.get<std::uint32_t>();
    request.affinity.resize(fields.count(recording::most_cpus));
    for (CpuId& cpu : request.affinity) {
        cpu = CpuId{fields.get<std::uint32_t>()};
    }
}

std::optional<std::size_t> RecordingReader::find_task(TaskId id) const {
    const auto found = task_numbers_.find(id);
    return found != task_numbers_.end() ? std::optional(found->second) : std::nullopt;
}

ByteView RecordingReader::read_stored(const recording::Section& section, std::uint64_t most_bytes) {
    if (section.size > most_bytes || section.stored_size > ZSTD_compressBound(section.size) ||
        section.offset > file_.size() || section.stored_size > file_.size() - section.offset) {
        throw damage_at(file_.path(), section.offset, "a section has an impossible size");
    }
    file_.seek(section.offset);
    stored_.resize(section.stored_size);
    file_.read_into(stored_);
    if (recording::checksum_of(stored_) != section.checksum) {
        throw damage_at(file_.path(), section.offset,
                        fmt::format("the {} bytes from here fail their checksum", section.stored_size));
    }
    return stored_;
}

void RecordingReader::unpack(const recording::Section& section, std::uint64_t most_bytes, Bytes& out) {
    const ByteView stored = read_stored(section, most_bytes);
    if (ZSTD_getFrameContentSize(stored.data(), stored.size()) == section.size) {
        out.resize(section.size);
        if (ZSTD_decompress(out.data(), out.size(), stored.data(), stored.size()) == section.size) {
            return;
        }
    }
    throw damage_at(file_.path(), section.offset, "a section does not decompress to its stated size");
}

}  // namespace tracefab
