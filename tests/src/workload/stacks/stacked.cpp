#include "src/workload/stacks/stacked.hpp"

#include "files/recording/reader.hpp"
#include "src/workload/capture/captured.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

std::shared_ptr<RecordingReader> open_captured(const std::vector<std::string>& command,
                                               const std::filesystem::path& path) {
    capture_quietly({.command = command, .output = path});
    return std::make_shared<RecordingReader>(path);
}

std::shared_ptr<RecordingReader> open_generated(const std::string& script, const Isa& isa,
                                                const std::filesystem::path& path) {
    const std::filesystem::path script_path = path.parent_path() / "script.json";
    write_file(script_path, script);
    generate_recording(script_path, path, {}, &isa);
    return std::make_shared<RecordingReader>(path);
}

}  // namespace

Stacked::Stacked(const std::vector<std::string>& command) : recording_(open_captured(command, path())) {
    read_traps();
}

Stacked::Stacked(const std::string& script, const Isa& isa) : recording_(open_generated(script, isa, path())) {
    read_traps();
}

void Stacked::read_traps() {
    mappings_ = recording_->tasks().front().initial_mappings;
    for (std::size_t task = 0; task < recording_->tasks().size(); ++task) {
        std::uint64_t traps = 0;
        for (std::size_t number = 0; number < recording_->chunk_count(task); ++number) {
            for (const auto& [retired, trap, request] : recording_->read_traps(task, number)) {
                mappings_.insert(mappings_.end(), request.mappings.begin(), request.mappings.end());
                if (request.printed != 0) {
                    prints_.push_back({task, retired, traps});
                }
                ++traps;
            }
        }
    }
}

Stacked::Names Stacked::functions_of(const std::vector<Address>& return_addresses) {
    Names names;
    for (const Address address : return_addresses) {
        if (names.emplace_back(function_at(address)) == "main") {
            break;
        }
    }
    return names;
}

}  // namespace tracefab::test
