#include "files/recording/directory.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

namespace tracefab::recording {

Directory::Directory(SectionFile& file) {
    const Bytes bytes = file.check_and_unpack(file.directory(), most_directory_bytes);
    Fields fields(bytes, file.path(), file.directory().offset);
    was_cut = fields.flag();
    read_images(fields, file);
    std::size_t mappings = 0;
    for (std::size_t left = fields.count(most_tasks); left > 0; --left) {
        read_task(fields, file.version());
        read_index(fields, file.version());
        mappings += tasks.back().initial_mappings.size();
        fields.require(mappings <= most_mappings, "it has too many mappings");
    }
    fields.require(!tasks.empty(), "it has no task");
    read_extras(fields, file.version());
    fields.require_end();
    check_sections(fields, file);
}

void Directory::read_images(Fields& fields, SectionFile& file) {
    std::uint64_t room = most_image_bytes;
    std::set<std::string> paths;
    for (std::size_t left = fields.count(most_mappings); left > 0; --left) {
        std::string path = fields.text(longest_path);
        fields.require(is_safe_image_path(path),
                       "the path of an image is not absolute, or holds '..' or a control character");
        fields.require(paths.insert(path).second, "two images have the same path");
        const auto content = std::make_shared<Bytes>(file.check_and_unpack(fields.section(), room));
        room -= content->size();
        images.push_back({std::move(path), content});
    }
}

void Directory::read_task(Fields& fields, std::uint32_t version) {
    RecordedTask& task = tasks.emplace_back();
    task.id = TaskId{fields.get<std::uint32_t>()};
    task.parent = TaskId{fields.get<std::uint32_t>()};
    fields.require(raw(task.id) > 0 && raw(task.id) <= highest_task_id, "a task's ID is out of range");
    const auto machine = fields.get<std::uint16_t>();
    task.isa = isa_of_elf_machine(machine);
    if (task.isa == nullptr) {
        throw fields.novelty(fmt::format("is of ELF machine {}", machine));
    }
    task.name = fields.text(longest_task_name);
    task.thread_of = TaskId{version >= 2 ? fields.get<std::uint32_t>() : 0};
    fields.require(task.thread_of == TaskId{} || find_task(task.thread_of), "a thread belongs to no process");
    fields.require(task_numbers_.emplace(task.id, tasks.size() - 1).second, "two tasks have the same ID");
    task.initial_mappings = read_mappings(fields);
    task.instructions = fields.get<std::uint64_t>();
}

void Directory::read_index(Fields& fields, std::uint32_t version) {
    const std::uint64_t instructions = tasks.back().instructions;
    auto& [tables, chunks] = indices.emplace_back();
    for (std::size_t left = version >= 3 ? fields.count() : 0; left > 0; --left) {
        tables.push_back(fields.section());
    }
    for (std::size_t left = fields.count(); left > 0; --left) {
        IndexEntry entry{fields.section(), fields.get<std::uint64_t>()};
        if (version >= 3) {
            entry.table = fields.get<std::uint32_t>();
            fields.require(entry.table < tables.size(), "a chunk's table is missing");
            entry.traps = fields.section();
        }
        const bool in_order = chunks.empty() ? entry.first_instruction == 0
                                             : entry.first_instruction >= chunks.back().first_instruction &&
                                                   entry.section.offset > chunks.back().section.offset &&
                                                   entry.table >= chunks.back().table;
        fields.require(in_order && entry.first_instruction <= instructions, "the index is out of order");
        chunks.push_back(entry);
    }
    fields.require(!chunks.empty() || instructions == 0, "a task's events are missing");
}

void Directory::read_extras(Fields& fields, std::uint32_t version) {
    extras.has_messages = version >= version_with_messages && fields.flag();
    extras.has_times = version >= version_with_times_and_imports && fields.flag();
    extras.is_imported = version >= version_with_times_and_imports && fields.flag();
    if (!extras.is_imported) {
        return;
    }
    gaps = fields.get<std::uint64_t>();
    for (RecordedTask& task : tasks) {
        task.source = {CpuId{fields.get<std::uint32_t>()}, Cycle{fields.get<std::uint64_t>()}};
        fields.require(raw(task.source->cpu) < most_cpus && task.source->lead.count() < RecordedChunk::untimed,
                       "a task's source is impossible");
    }
}

void Directory::check_sections(const Fields& fields, SectionFile& file) const {
    // Tasks that shared their sections could make a small file take hours to check.
    std::uint64_t stored = 0;
    const auto check = [&](const Section& section) {
        file.check(section, most_chunk_bytes);
        stored += section.stored_size;
        fields.require(stored <= file.size(), "its sections overlap");
    };
    for (const Index& index : indices) {
        for (const IndexEntry& entry : index.chunks) {
            check(entry.section);
            if (entry.traps.size != 0) {
                check(entry.traps);
            }
        }
        for (const Section& table : index.tables) {
            check(table);
        }
    }
}

std::vector<Mapping> Directory::read_mappings(Fields& fields) const {
    std::vector<Mapping> mappings(fields.count(most_mappings));
    for (Mapping& mapping : mappings) {
        mapping.start = fields.address();
        mapping.size = fields.get<std::uint64_t>();
        mapping.file_offset = fields.get<std::uint64_t>();
        const auto image = fields.get<std::uint32_t>();
        fields.require(image < images.size(), "a mapping names no image");
        mapping.path = images[image].path;
        mapping.file = images[image].content;
        fields.require(mapping.start + mapping.size > mapping.start && mapping.file_offset < mapping.file->size(),
                       "a mapping is empty, or lies outside its image");
    }
    return mappings;
}

std::optional<std::size_t> Directory::find_task(TaskId id) const {
    const auto found = task_numbers_.find(id);
    return found != task_numbers_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint64_t Directory::end_of(std::size_t task, std::size_t chunk) const {
    const std::vector<IndexEntry>& chunks = indices[task].chunks;
    return chunk + 1 < chunks.size() ? chunks[chunk + 1].first_instruction : tasks[task].instructions;
}

}  // namespace tracefab::recording
