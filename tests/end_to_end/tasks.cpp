#include "end_to_end/tasks.hpp"

#include <sstream>

#include "files/recording/reader.hpp"
#include "support/catch.hpp"
#include "workload/generate/generate.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

ByTask user_parts(ByTask tasks) {
    for (auto& [task, addresses] : tasks) {
        addresses = user_part(std::move(addresses));
    }
    std::erase_if(tasks, [](const auto& task) { return task.second.empty(); });
    return tasks;
}

}  // namespace

ByTask recorded_by_task(const std::filesystem::path& recording, const std::set<unsigned>& cpus) {
    const auto reader = std::make_shared<RecordingReader>(recording);
    ByTask tasks;
    for (std::size_t number = 0; number < reader->tasks().size(); ++number) {
        Replay replay(reader, number, 0);
        bool counts = cpus.empty();
        for (const CpuEvent* event = replay.peek(); event != nullptr; replay.pop(), event = replay.peek()) {
            const auto* block = std::get_if<Block>(event);
            for (std::uint32_t index = 0; counts && block != nullptr && index < block->count; ++index) {
                tasks[raw(replay.task_id())].push_back(raw(block->address_of(index)));
            }
            if (block == nullptr && !cpus.empty() && !replay.request().affinity.empty()) {
                counts = cpus.contains(raw(replay.request().affinity.front()));
            }
        }
    }
    return tasks;
}

void write_script(const Workspace& work, const std::string& steps, const std::string& other_programs,
                  const std::string& isa) {
    write_file(work / "script.json", R"({"format": 1, "isa": ")" + isa + R"(", "programs": {"main": [)" + steps + "]" +
                                         other_programs + "}}");
    std::filesystem::remove(work / "script.tfr");
    generate_recording(work / "script.json", work / "script.tfr", std::nullopt);
}

ByTask user_code_by_perf(const std::filesystem::path& folder) {
    PerfVerdict verdict = judge_with_perf(folder);
    CHECK_THAT(verdict.messages, Catch::Equals(""));
    return user_parts(std::move(verdict.by_tid));
}

ByTask user_code_by_decode(const Workspace& work, const std::string& folder) {
    std::istringstream lines(work.tracefab("decode " + folder + " --pcs").out);
    ByTask tasks;
    for (std::string task, address; lines >> task >> address;) {
        tasks[std::stoll(task)].push_back(std::stoull(address, nullptr, 16));
    }
    return user_parts(std::move(tasks));
}

std::string task_difference(ByTask actual, const ByTask& expected) {
    std::string text = expected.empty() ? "no task was expected" : "";
    for (const auto& [task, addresses] : expected) {
        if (const std::string found = difference(actual[task], addresses); !found.empty()) {
            text += "task " + std::to_string(task) + ": " + found + "\n";
        }
    }
    return text;
}

}  // namespace tracefab::test
