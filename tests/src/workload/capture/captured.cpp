#include "src/workload/capture/captured.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <optional>

#include "files/recording/reader.hpp"
#include "support/catch.hpp"
#include "workload/replay.hpp"

namespace tracefab::test {
namespace {

class Redirection {
public:
    Redirection(int stream, const std::filesystem::path& path, int flags)
        : stream_(stream), original_(fcntl(stream, F_DUPFD_CLOEXEC, 100)) {
        const int file = open(path.c_str(), flags, 0600);
        dup2(file, stream);
        close(file);
    }
    ~Redirection() {
        dup2(original_, stream_);
        close(original_);
    }
    Redirection(const Redirection&) = delete;
    Redirection& operator=(const Redirection&) = delete;

private:
    int stream_;
    int original_;
};

/// Only a short instruction past the mask is a reason to start a block in straight code.
bool splits_needlessly(const Block& previous, const Block& block) {
    return previous.branch == BranchKind::None && (previous.count < Block::mask_bits || block.short_mask % 2 == 0);
}

}  // namespace

Replayed replay_all(const std::filesystem::path& recording) {
    Replay replay(recording);
    Replayed all{.mappings = replay.initial_mappings(), .cut = RecordingReader(recording).was_cut()};
    std::optional<Block> previous;
    std::size_t breaks = 0;
    while (const CpuEvent* event = replay.peek()) {
        if (const auto* block = std::get_if<Block>(event)) {
            breaks += previous && (previous->next != block->start || splits_needlessly(*previous, *block)) ? 1 : 0;
            for (std::uint32_t index = 0; index < block->count; ++index) {
                all.addresses.push_back(block->address_of(index));
            }
            previous = all.blocks.emplace_back(*block);
            replay.pop();
            continue;
        }
        const Trap trap = std::get<Trap>(*event);
        replay.pop();
        breaks += previous && previous->next != trap.return_address ? 1 : 0;
        previous.reset();
        all.traps.push_back({trap, replay.request()});
        all.mappings.insert(all.mappings.end(), replay.request().mappings.begin(), replay.request().mappings.end());
    }
    CHECK(breaks == 0);
    CHECK(all.addresses.size() == replay.instructions());
    CHECK(all.cut != (!previous && !all.traps.empty() && all.traps.back().request.exits));
    return all;
}

std::pair<CaptureResult, std::string> capture_quietly(CaptureOptions options, const std::filesystem::path& input) {
    const ScratchDir scratch;
    options.plugin = options.plugin.empty() ? build_dir() / "lib/tracefab/qemu_capture.so" : options.plugin;
    CaptureResult result;
    {
        const Redirection in(STDIN_FILENO, input, O_RDONLY);
        const Redirection out(STDOUT_FILENO, scratch / "out", O_WRONLY | O_CREAT);
        const Redirection err(STDERR_FILENO, scratch / "err", O_WRONLY | O_CREAT);
        result = capture(options);
    }
    std::uint64_t instructions = 0;
    const RecordingReader reader(options.output);
    for (const RecordedTask& task : reader.tasks()) {
        instructions += task.instructions;
    }
    CHECK(result.instructions == instructions);
    CHECK(result.was_cut() == reader.was_cut());
    return {result, read_file(scratch / "out")};
}

Captured capture_all(CaptureOptions options, const std::filesystem::path& input) {
    const ScratchDir scratch;
    options.output = options.output.empty() ? scratch / "run.tfr" : options.output;
    const auto [result, out] = capture_quietly(options, input);
    return {replay_all(options.output), result, out, read_file(options.output)};
}

}  // namespace tracefab::test
