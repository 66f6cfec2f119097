#include "files/recording_writer.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <stdexcept>

namespace tracefab {
namespace {

constexpr int compression_level = 3;
constexpr std::size_t chunk_events = 1U << 18U;
constexpr std::size_t chunk_blocks = 1U << 15U;
constexpr std::size_t chunk_trap_bytes = 256 * kibibyte;
constexpr unsigned block_slot_bits = 16;
constexpr RecordedChunk::Id empty_slot = std::numeric_limits<RecordedChunk::Id>::max();

/// Refuses now what the final rename would fail on, or should not replace.
std::filesystem::path temporary_name_for(const std::filesystem::path& path) {
    std::error_code ignored;
    const auto status = std::filesystem::status(path, ignored);
    if (!path.has_filename() || (std::filesystem::exists(status) && !std::filesystem::is_regular_file(status))) {
        throw InputError(path.string(), "cannot be written: it is not a regular file; name a file, such as run.tfr");
    }
    if (path.has_parent_path() && !std::filesystem::is_directory(path.parent_path(), ignored)) {
        throw InputError(path.string(), "cannot be written: its folder does not exist; make it first");
    }
    return fmt::format("{}.{}.partial", path.string(), getpid());
}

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
    put_le(out, section.offset);
    put_le(out, section.stored_size);
    put_le(out, section.size);
    put_le(out, section.checksum);
}

void put_block(Bytes& out, const Block& block) {
    put_le(out, raw(block.start));
    put_le(out, block.next - block.start);
    put_le(out, block.short_mask);
    put_le(out, block.count);
    put_le(out, raw(block.branch));
    put_flag(out, block.taken);
}

}  // namespace

RecordingWriter::RecordingWriter(const std::filesystem::path& path)
    : path_(path), file_(temporary_name_for(path)), block_slots_(1U << block_slot_bits, empty_slot) {
    Bytes header(recording::first_magic.begin(), recording::first_magic.end());
    put_le(header, recording::format_version);
    file_.write(header);
}

RecordingWriter::~RecordingWriter() {
    std::error_code ignored;
    std::filesystem::remove(file_.path(), ignored);
}

void RecordingWriter::begin_task(const RecordedTask& task) {
    end_chunk();
    Bytes& description = tasks_.emplace_back().description;
    put_le(description, raw(task.id));
    put_le(description, raw(task.parent));
    put_le(description, task.isa->elf_machine);
    put_counted_text(description, task.name.substr(0, recording::longest_task_name));
    put_le(description, raw(task.thread_of));
    for (const Mapping& mapping : task.initial_mappings) {
        add_initial_mapping(mapping);
    }
}

void RecordingWriter::add_initial_mapping(const Mapping& mapping) {
    image_number(mapping);  // Stores the image, which the directory must list before its tasks.
    tasks_.back().initial_mappings.push_back(mapping);
}

void RecordingWriter::add(const Block& block) {
    order_.push_back(id_of(block));
    chunk_instructions_ += block.count;
    if (order_.size() >= chunk_events || blocks_.size() >= chunk_blocks) {
        end_chunk();
    }
}

void RecordingWriter::add(const Trap& trap, const KernelRequest& request) {
    put_le(traps_, raw(trap.kind));
    put_le(traps_, raw(trap.return_address));
    put_le(traps_, request.system_call);
    put_le(traps_, whole_nanoseconds(request.sleep));
    put_flag(traps_, request.exits);
    put_mappings(traps_, request.mappings);
    put_le(traps_, raw(request.starts));
    put_count(traps_, request.awaits.size());
    for (const Milestone& milestone : request.awaits) {
        put_le(traps_, raw(milestone.task));
        put_le(traps_, milestone.traps);
    }
    put_flag(traps_, request.exec.has_value());
    put_counted_text(traps_, request.exec.value_or("").substr(0, recording::longest_task_name));
    put_le(traps_, request.printed);
    put_count(traps_, request.affinity.size());
    for (const CpuId cpu : request.affinity) {
        put_le(traps_, raw(cpu));
    }
    trap_positions_.push_back(order_.size());
    order_.emplace_back();
    if (traps_.size() >= chunk_trap_bytes) {
        end_chunk();
    }
}

inline RecordedChunk::Id RecordingWriter::id_of(const Block& block) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const std::uint64_t hash = (raw(block.start) * golden_ratio + raw(block.next)) * golden_ratio;
    for (std::size_t slot = hash >> (64 - block_slot_bits);; slot = (slot + 1) % (1U << block_slot_bits)) {
        RecordedChunk::Id& id = block_slots_[slot];
        if (id == empty_slot) {
            id = static_cast<RecordedChunk::Id>(blocks_.size());
            blocks_.push_back(block);
        }
        if (blocks_[id] == block) {
            return id;
        }
    }
}

void RecordingWriter::end_chunk() {
    if (order_.empty()) {
        return;
    }
    Bytes chunk;
    put_count(chunk, blocks_.size());
    for (const Block& block : blocks_) {
        put_block(chunk, block);
    }
    put_count(chunk, trap_positions_.size());
    chunk.insert(chunk.end(), traps_.begin(), traps_.end());
    for (std::size_t trap = 0; trap < trap_positions_.size(); ++trap) {
        order_[trap_positions_[trap]] = static_cast<RecordedChunk::Id>(blocks_.size() + trap);
    }
    put_count(chunk, order_.size());
    static_assert(std::endian::native == std::endian::little);
    const auto* ids = reinterpret_cast<const std::uint8_t*>(order_.data());
    chunk.insert(chunk.end(), ids, ids + std::span(order_).size_bytes());

    Task& task = tasks_.back();
    task.index.push_back({write_section(chunk), task.instructions});
    task.instructions += chunk_instructions_;

    chunk_instructions_ = 0;
    blocks_.clear();
    std::fill(block_slots_.begin(), block_slots_.end(), empty_slot);
    traps_.clear();
    trap_positions_.clear();
    order_.clear();
}

void RecordingWriter::put_mappings(Bytes& out, const std::vector<Mapping>& mappings) {
    put_count(out, mappings.size());
    for (const Mapping& mapping : mappings) {
        put_le(out, raw(mapping.start));
        put_le(out, mapping.size);
        put_le(out, mapping.file_offset);
        put_le(out, image_number(mapping));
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

void RecordingWriter::finish(bool cut) {
    end_chunk();
    Bytes directory;
    put_flag(directory, cut);
    put_count(directory, images_.size());
    for (const Image& image : images_) {
        put_counted_text(directory, image.path);
        put_section(directory, image.section);
    }
    put_count(directory, tasks_.size());
    for (const Task& task : tasks_) {
        directory.insert(directory.end(), task.description.begin(), task.description.end());
        put_mappings(directory, task.initial_mappings);
        put_le(directory, task.instructions);
        put_count(directory, task.index.size());
        for (const recording::IndexEntry& entry : task.index) {
            put_section(directory, entry.section);
            put_le(directory, entry.first_instruction);
        }
    }
    Bytes trailer;
    put_section(trailer, write_section(directory));
    file_.write(trailer);
    file_.write(recording::last_magic);
    file_.close();

    std::error_code failure;
    std::filesystem::rename(file_.path(), path_, failure);
    if (failure) {
        throw InputError(path_.string(), "cannot be written: " + failure.message());
    }
}

}  // namespace tracefab
