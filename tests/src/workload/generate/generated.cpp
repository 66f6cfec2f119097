#include "src/workload/generate/generated.hpp"

#include "files/recording/reader.hpp"
#include "workload/generate/generate.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {

Generated::Generated(const std::string& script, std::optional<std::uint64_t> max_instructions, const Isa* default_isa) {
    const ScratchDir scratch;
    write_file(scratch / "script.json", script);
    generate_recording(scratch / "script.json", scratch / "script.tfr", max_instructions, default_isa);
    bytes = read_file(scratch / "script.tfr");

    const auto reader = std::make_shared<RecordingReader>(scratch / "script.tfr");
    cut = reader->was_cut();
    for (std::size_t index = 0; index < reader->tasks().size(); ++index) {
        Task& task = tasks.emplace_back(Task{reader->tasks()[index], {}, {}});
        for (Replay replay(reader, index, 0); const CpuEvent* event = replay.peek(); replay.pop()) {
            task.events.push_back(*event);
            if (std::holds_alternative<Trap>(*event)) {
                task.requests.push_back(replay.request());
            }
        }
    }
}

std::string script_of(const std::string& steps, const std::string& other_programs) {
    return R"({"format": 1, "programs": {"main": [)" + steps + "]" + (other_programs.empty() ? "" : ", ") +
           other_programs + "}}";
}

}  // namespace tracefab::test
