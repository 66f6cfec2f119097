#include "files/recording/writer.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "host/replacement.hpp"

namespace tracefab {
namespace {

constexpr int compression_level = 1;
constexpr std::size_t most_waiting = 2048;
constexpr std::size_t chunk_paths = 1U << 15U;
constexpr std::size_t chunk_trap_bytes = 256 * kibibyte;

void put_count(Bytes& out, std::size_t count) {
    put_le(out, static_cast<std::uint32_t>(count));
}

void put_flag(Bytes& out, bool flag) {
    out.push_back(flag ? 1 : 0);
}

void put_counted_text(Bytes& out, std::string_view text) {
    put_count(out, text.size());
    out.insert(out.end(), text.begin(), text.end());
}

void put_section(Bytes& out, const recording::Section& section) {
    put_le(out, section.offset, section.stored_size, section.size, section.checksum);
}

void put_block(Bytes& out, const Block& block) {
    put_le(out, raw(block.start), block.next - block.start, block.short_mask, block.count, raw(block.branch));
    put_flag(out, block.taken);
    constexpr std::size_t reserved_bytes = 3;
    out.insert(out.end(), reserved_bytes, 0);
}

void put_stm_write(Bytes& out, const StmWrite& write) {
    put_counted_text(out, write.text);
    put_le(out, write.channel);
    put_flag(out, write.is_guaranteed);
    put_le(out, write.period.count());
}

void put_course(Bytes& out, const Trap& trap) {
    put_le(out, raw(trap.course), raw(trap.handler));
    put_flag(out, trap.privilege.has_value());
    put_flag(out, trap.privilege == Privilege::Kernel);
}

std::uint32_t version_for(const RecordingExtras& extras) {
    if (extras.has_times || extras.is_imported) {
        return recording::version_with_times_and_imports;
    }
    return extras.has_messages ? recording::version_with_messages : recording::plain_version;
}

template <class Number>
void put_numbers(Bytes& out, const std::vector<Number>& numbers) {
    static_assert(std::endian::native == std::endian::little);
    put_count(out, numbers.size());
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(numbers.data());
    out.insert(out.end(), bytes, bytes + std::span(numbers).size_bytes());
}

}  // namespace

TaskWriter::TaskWriter(RecordingWriter& recording, const RecordedTask& task) : recording_(recording) {
    put_le(description_, raw(task.id), raw(task.parent), task.isa->elf_machine);
    put_counted_text(description_, task.name.substr(0, recording::longest_task_name));
    put_le(description_, raw(task.thread_of));
    for (const Mapping& mapping : task.initial_mappings) {
        add_initial_mapping(mapping);
    }
}

void TaskWriter::add_initial_mapping(const Mapping& mapping) {
    recording_.image_number(mapping);  // Stores the image, which the directory must list before its tasks.
    initial_mappings_.push_back(mapping);
}

PathTable::Number TaskWriter::number_of(const Block& block) {
    if (const PathTable::Number number = finder_.number_of(block); number != recording::PathFinder::none) [[likely]] {
        return number;
    }
    flush();
    return finder_.number_of(block);
}

void TaskWriter::add(const Block& block, EventRun::Cycles cycles) {
    if (!is_timed_) {
        flush();
        is_timed_ = recording_.extras_.has_times = true;
    }
    const PathTable::Number number = number_of(block);
    open_.order.paths.push_back(number);
    open_.order.instructions += block.count;
    open_.times.push_back(cycles);
    if (open_.times.size() == chunk_paths) {
        write_chunk();
    }
}

void TaskWriter::add(const Block& block) {
    if (is_timed_) {
        add(block, RecordedChunk::untimed);
        return;
    }
    const PathTable::Number number = number_of(block);
    waiting_.push_back(number);
    if (waiting_.size() == most_waiting) {
        find_paths();
    }
}

void TaskWriter::add(std::span<const PathTable::Number> blocks) {
    // The bytes must not depend on how the caller has cut the blocks.
    while (!blocks.empty()) {
        const std::span fitting = blocks.first(std::min(blocks.size(), most_waiting - waiting_.size()));
        waiting_.insert(waiting_.end(), fitting.begin(), fitting.end());
        blocks = blocks.subspan(fitting.size());
        if (waiting_.size() == most_waiting) {
            find_paths();
        }
    }
}

void TaskWriter::find_paths() {
    while (waiting_.size() >= PathTable::Extension::size) {
        const std::size_t taken = finder_.follow(waiting_, open_.order, chunk_paths);
        waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<std::ptrdiff_t>(taken));
        if (finder_.is_full_of_paths()) {
            write_chunk();
            write_table();
            finder_.forget_paths();
        } else if (open_.order.paths.size() >= chunk_paths) {
            write_chunk();
        }
    }
}

void TaskWriter::finish_paths() {
    find_paths();
    finder_.finish(waiting_, open_.order);
    waiting_.clear();
}

void TaskWriter::add(const Trap& trap, const KernelRequest& request) {
    finish_paths();
    constexpr std::uint64_t no_time = 0;
    put_le(open_.traps, open_.order.instructions - open_.latest_trap, no_time);
    open_.latest_trap = open_.order.instructions;
    put_le(open_.traps, raw(trap.kind), raw(trap.return_address), request.system_call,
           whole_nanoseconds(request.sleep));
    put_flag(open_.traps, request.exits);
    recording_.put_mappings(open_.traps, request.mappings);
    put_le(open_.traps, raw(request.starts));
    put_count(open_.traps, request.awaits.size());
    for (const Milestone& milestone : request.awaits) {
        put_le(open_.traps, raw(milestone.task), milestone.traps);
    }
    put_flag(open_.traps, request.exec.has_value());
    put_counted_text(open_.traps, request.exec.value_or("").substr(0, recording::longest_task_name));
    put_le(open_.traps, request.printed);
    put_count(open_.traps, request.affinity.size());
    for (const CpuId cpu : request.affinity) {
        put_le(open_.traps, raw(cpu));
    }
    if (recording_.extras_.has_messages) {
        put_stm_write(open_.traps, request.stm_write ? *request.stm_write : StmWrite{});
    }
    if (recording_.extras_.is_imported) {
        put_course(open_.traps, trap);
    }
    ++open_.trap_count;
    if (open_.traps.size() >= chunk_trap_bytes || open_.order.paths.size() >= chunk_paths) {
        write_chunk();
    }
}

void TaskWriter::write_chunk() {
    if (open_.order.paths.empty() && open_.trap_count == 0) {
        return;
    }
    Bytes bytes;
    put_count(bytes, std::exchange(known_blocks_, finder_.blocks().size()));
    put_count(bytes, known_blocks_);
    put_numbers(bytes, open_.order.paths);
    put_numbers(bytes, open_.times);
    index_.push_back({recording_.write_section(bytes), instructions_, static_cast<std::uint32_t>(tables_.size())});
    if (open_.trap_count != 0) {
        bytes.clear();
        put_count(bytes, open_.trap_count);
        bytes.insert(bytes.end(), open_.traps.begin(), open_.traps.end());
        index_.back().traps = recording_.write_section(bytes);
    }
    instructions_ += open_.order.instructions;
    open_ = {};
}

void TaskWriter::write_table() {
    if (index_.empty() || index_.back().table != tables_.size()) {
        return;
    }
    Bytes bytes;
    put_count(bytes, finder_.blocks().size());
    for (const Block& block : finder_.blocks()) {
        put_block(bytes, block);
    }
    const std::vector<PathTable::Extension> extensions = finder_.extensions();
    put_count(bytes, extensions.size());
    for (const PathTable::Extension& extension : extensions) {
        put_le(bytes, extension.shorter.value_or(recording::no_shorter_path));
        for (const PathTable::Number block : extension.blocks) {
            put_le(bytes, block);
        }
    }
    tables_.push_back(recording_.write_section(bytes));
}

void TaskWriter::flush() {
    finish_paths();
    write_chunk();
    write_table();
    finder_ = {};
    waiting_.shrink_to_fit();
    known_blocks_ = 0;
    ++renumberings_;
}

RecordingWriter::RecordingWriter(const std::filesystem::path& path, const RecordingExtras& extras)
    : path_(path),
      extras_(extras),
      version_(version_for(extras)),
      file_(temporary_name_for(path, "run.tfr")),
      context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
    Bytes header(recording::first_magic.begin(), recording::first_magic.end());
    put_le(header, version_);
    file_.write(header);
}

RecordingWriter::~RecordingWriter() {
    std::error_code ignored;
    std::filesystem::remove(file_.path(), ignored);
}

TaskWriter& RecordingWriter::add_task(const RecordedTask& task) {
    return tasks_.emplace_back(*this, task);
}

void RecordingWriter::begin_task(const RecordedTask& task) {
    if (!tasks_.empty()) {
        tasks_.back().flush();
    }
    add_task(task);
}

void RecordingWriter::put_mappings(Bytes& out, const std::vector<Mapping>& mappings) {
    put_count(out, mappings.size());
    for (const Mapping& mapping : mappings) {
        put_le(out, raw(mapping.start), mapping.size, mapping.file_offset, image_number(mapping));
    }
}

void RecordingWriter::put_extras(Bytes& directory) const {
    if (version_ >= recording::version_with_messages) {
        put_flag(directory, extras_.has_messages);
    }
    if (version_ >= recording::version_with_times_and_imports) {
        put_flag(directory, extras_.has_times);
        put_flag(directory, extras_.is_imported);
    }
    if (extras_.is_imported) {
        put_le(directory, gaps_);
        for (const TaskWriter& task : tasks_) {
            put_le(directory, raw(task.source_.cpu), task.source_.lead.count());
        }
    }
}

std::uint32_t RecordingWriter::image_number(const Mapping& mapping) {
    for (std::uint32_t number = 0; number < images_.size(); ++number) {
        if (images_[number].path == mapping.path) {
            return number;
        }
    }
    image_bytes_ += mapping.file->size();
    if (image_bytes_ > recording::most_image_bytes) {
        throw InputError(mapping.path, "a recording holds at most 1 GiB of programs and libraries; strip them");
    }
    images_.push_back({mapping.path, write_section(*mapping.file)});
    return static_cast<std::uint32_t>(images_.size() - 1);
}

recording::Section RecordingWriter::write_section(ByteView bytes) {
    Bytes stored(ZSTD_compressBound(bytes.size()));
    const std::size_t size =
        ZSTD_compressCCtx(context_.get(), stored.data(), stored.size(), bytes.data(), bytes.size(), compression_level);
    if (ZSTD_isError(size) != 0) {
        throw std::runtime_error(fmt::format("zstd cannot compress: {}", ZSTD_getErrorName(size)));
    }
    stored.resize(size);
    const recording::Section section{file_.position(), size, bytes.size(), recording::checksum_of(stored)};
    file_.write(stored);
    return section;
}

std::filesystem::path RecordingWriter::finish_as_draft(bool cut) {
    for (TaskWriter& task : tasks_) {
        task.flush();
    }
    Bytes directory;
    put_flag(directory, cut);
    put_count(directory, images_.size());
    for (const Image& image : images_) {
        put_counted_text(directory, image.path);
        put_section(directory, image.section);
    }
    put_count(directory, tasks_.size());
    for (const TaskWriter& task : tasks_) {
        directory.insert(directory.end(), task.description_.begin(), task.description_.end());
        put_mappings(directory, task.initial_mappings_);
        put_le(directory, task.instructions_);
        put_count(directory, task.tables_.size());
        for (const recording::Section& table : task.tables_) {
            put_section(directory, table);
        }
        put_count(directory, task.index_.size());
        for (const recording::IndexEntry& entry : task.index_) {
            put_section(directory, entry.section);
            put_le(directory, entry.first_instruction, entry.table);
            put_section(directory, entry.traps);
        }
    }
    put_extras(directory);
    Bytes trailer;
    put_section(trailer, write_section(directory));
    file_.write(trailer);
    file_.write(recording::last_magic);
    file_.close();
    return file_.path();
}

void RecordingWriter::finish(bool cut) {
    finish_as_draft(cut);
    move_into_place(file_.path(), path_);
}

}  // namespace tracefab
