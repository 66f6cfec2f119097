#include "src/workload/generate/generated.hpp"

#include "files/recording/reader.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {

Generated::Generated(const std::string& script, std::optional<std::uint64_t> max_instructions, const Isa* default_isa) {
    const ScratchDir scratch;
    write_file(scratch / "script.json", script);
    generate_recording(scratch / "script.json", scratch / "script.tfr", max_instructions, default_isa);
    bytes = read_file(scratch / "script.tfr");

    RecordingReader reader(scratch / "script.tfr");
    cut = reader.was_cut();
    RecordedChunk chunk;
    for (std::size_t index = 0; index < reader.tasks().size(); ++index) {
        Task& task = tasks.emplace_back(Task{reader.tasks()[index], {}, {}});
        for (std::size_t number = 0; number < reader.chunk_count(index); ++number) {
            reader.read_chunk(index, number, chunk);
            for (const RecordedChunk::Id id : chunk.order) {
                task.events.push_back(chunk.events[id]);
                if (id >= chunk.first_trap) {
                    task.requests.push_back(chunk.requests[id - chunk.first_trap]);
                }
            }
        }
    }
}

std::string script_of(const std::string& steps, const std::string& other_programs) {
    return R"({"format": 1, "programs": {"main": [)" + steps + "]" + (other_programs.empty() ? "" : ", ") +
           other_programs + "}}";
}

}  // namespace tracefab::test
