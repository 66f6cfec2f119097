#include "files/recording/writer.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>

#include "host/replacement.hpp"

namespace tracefab {
namespace {

constexpr int compression_level = 3;
constexpr std::size_t chunk_events = 1U << 18U;
constexpr std::size_t chunk_blocks = 1U << 15U;
constexpr std::size_t chunk_trap_bytes = 256 * kibibyte;
constexpr std::size_t fewest_block_slots = 1U << 10U;
constexpr unsigned most_block_slot_bits = 16;
constexpr RecordedChunk::Id empty_slot = std::numeric_limits<RecordedChunk::Id>::max();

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

inline RecordedChunk::Id& TaskWriter::slot_of(const Block& block) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const std::uint64_t hash = (raw(block.start) * golden_ratio + raw(block.next)) * golden_ratio;
    const std::size_t last_slot = open_.block_slots.size() - 1;
    for (std::size_t slot = hash >> (64 - most_block_slot_bits);; ++slot) {
        RecordedChunk::Id& id = open_.block_slots[slot & last_slot];
        if (id == empty_slot || open_.blocks[id] == block) {
            return id;
        }
    }
}

void TaskWriter::grow_block_slots() {
    open_.block_slots.assign(std::max(open_.block_slots.size() * 4, fewest_block_slots), empty_slot);
    for (std::size_t id = 0; id < open_.blocks.size(); ++id) {
        slot_of(open_.blocks[id]) = static_cast<RecordedChunk::Id>(id);
    }
}

void TaskWriter::add(const Block& block) {
    if (open_.block_slots.empty()) [[unlikely]] {
        grow_block_slots();
    }
    RecordedChunk::Id& id = slot_of(block);
    const bool is_new = id == empty_slot;
    if (is_new) [[unlikely]] {
        id = static_cast<RecordedChunk::Id>(open_.blocks.size());
        open_.blocks.push_back(block);
    }
    open_.order.push_back(id);
    open_.instructions += block.count;
    if (open_.order.size() >= chunk_events || (is_new && open_.blocks.size() >= chunk_blocks)) {
        write_chunk();
    } else if (is_new && open_.blocks.size() * 2 > open_.block_slots.size()) {
        grow_block_slots();
    }
}

void TaskWriter::add(const Trap& trap, const KernelRequest& request) {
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
    open_.trap_positions.push_back(open_.order.size());
    open_.order.emplace_back();
    if (open_.traps.size() >= chunk_trap_bytes) {
        write_chunk();
    }
}

void TaskWriter::write_chunk() {
    if (open_.order.empty()) {
        return;
    }
    Bytes chunk;
    put_count(chunk, open_.blocks.size());
    for (const Block& block : open_.blocks) {
        put_block(chunk, block);
    }
    put_count(chunk, open_.trap_positions.size());
    chunk.insert(chunk.end(), open_.traps.begin(), open_.traps.end());
    for (std::size_t trap = 0; trap < open_.trap_positions.size(); ++trap) {
        open_.order[open_.trap_positions[trap]] = static_cast<RecordedChunk::Id>(open_.blocks.size() + trap);
    }
    put_count(chunk, open_.order.size());
    static_assert(std::endian::native == std::endian::little);
    const auto* ids = reinterpret_cast<const std::uint8_t*>(open_.order.data());
    chunk.insert(chunk.end(), ids, ids + std::span(open_.order).size_bytes());

    index_.push_back({recording_.write_section(chunk), instructions_});
    instructions_ += open_.instructions;

    open_.instructions = 0;
    open_.blocks.clear();
    std::fill(open_.block_slots.begin(), open_.block_slots.end(), empty_slot);
    open_.traps.clear();
    open_.trap_positions.clear();
    open_.order.clear();
}

void TaskWriter::end_chunk() {
    write_chunk();
    open_ = {};
}

RecordingWriter::RecordingWriter(const std::filesystem::path& path)
    : path_(path), file_(temporary_name_for(path, "run.tfr")) {
    Bytes header(recording::first_magic.begin(), recording::first_magic.end());
    put_le(header, recording::format_version);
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
        tasks_.back().end_chunk();
    }
    add_task(task);
}

void RecordingWriter::put_mappings(Bytes& out, const std::vector<Mapping>& mappings) {
    put_count(out, mappings.size());
    for (const Mapping& mapping : mappings) {
        put_le(out, raw(mapping.start), mapping.size, mapping.file_offset, image_number(mapping));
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
    const std::size_t size = ZSTD_compress(stored.data(), stored.size(), bytes.data(), bytes.size(), compression_level);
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
        task.end_chunk();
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
        put_count(directory, task.index_.size());
        for (const recording::IndexEntry& entry : task.index_) {
            put_section(directory, entry.section);
            put_le(directory, entry.first_instruction);
        }
    }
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
