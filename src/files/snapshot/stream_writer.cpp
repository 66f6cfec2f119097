#include "files/snapshot/stream_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "files/riscv/source_choice.hpp"
#include "host/folders.hpp"
#include "host/lists.hpp"

namespace tracefab {
namespace {

constexpr std::size_t write_size = FileWriter::block_size;

std::filesystem::path file_name_of(const TraceSource& source) {
    return (source.name.empty() ? fmt::format("cpu{}", raw(source.cpu)) : source.name) + ".bin";
}

}  // namespace

StreamWriter::StreamWriter(std::filesystem::path folder, std::vector<TraceSource> sources, Input input)
    : folder_(std::move(folder)), sources_(std::move(sources)), outputs_(sources_.size()), input_(input) {
    for (const TraceSource& source : sources_) {
        if (source.riscv) {
            output_of(source).mender.emplace(source.riscv->settings);
        }
    }
}

void StreamWriter::write(ByteView piece) {
    if (input_ == Input::Bare) {
        take(std::nullopt, piece);
        return;
    }
    gatherer_.gather(piece, [this](ByteView frames) {
        splitter_.sort(
            frames, [this](TraceId id, ByteView bytes) { take(id, bytes); }, [this] { interrupt(); });
    });
}

void StreamWriter::end_harvest() {
    gatherer_.drop_partial_frame();
    splitter_.forget_id();
    interrupt();
}

void StreamWriter::start_again() {
    end_harvest();
    for (const TraceSource& source : sources_) {
        if (std::exchange(output_of(source), {}).exists) {
            remove_file(folder_ / file_name_of(source));
        }
    }
}

void StreamWriter::finish() {
    end_harvest();
    for (const TraceSource& source : sources_) {
        if (Output& output = output_of(source); output.mender) {
            output.mender->finish(output.waiting);
        }
        save(source, 1);
    }
}

std::vector<std::filesystem::path> StreamWriter::file_names(std::span<const TraceSource> sources) {
    return list_of(sources, file_name_of);
}

StreamWriter::Lane& StreamWriter::lane_of(std::optional<TraceId> id) {
    const auto [entry, is_new] = lanes_.try_emplace(id);
    Lane& lane = entry->second;
    if (is_new) {
        const auto etm = std::ranges::find_if(sources_, [id](const TraceSource& source) {
            return !source.riscv && (!id || source.registers.trace_id() == id);
        });
        lane.source = etm != sources_.end() ? &*etm : riscv_source_of(sources_, id, std::nullopt);
        if (lane.source != nullptr && lane.source->riscv) {
            lane.splitter.emplace(lane.source->riscv->settings, false);
        }
    }
    return lane;
}

void StreamWriter::take(std::optional<TraceId> id, ByteView bytes) {
    Lane& lane = lane_of(id);
    if (lane.splitter) {
        lane.splitter->feed(bytes, [&](const RiscvMessage& message) { take_message(id, lane, message); });
        keep_messages(lane);
    } else if (lane.source != nullptr) {
        Bytes& waiting = output_of(*lane.source).waiting;
        waiting.insert(waiting.end(), bytes.begin(), bytes.end());
        save(*lane.source, write_size);
    }
}

inline void StreamWriter::take_message(std::optional<TraceId> id, Lane& lane, const RiscvMessage& message) {
    if (message.damage != nullptr) {
        for (const auto& [src, source] : lane.by_src) {
            if (source != nullptr) {
                output_of(*source).mender->interrupt();
            }
        }
        return;
    }
    if (lane.last_src != message.src) {
        lane.last_src = message.src;
        lane.last_output = output_for(id, lane, message.src);
    }
    if (Output* output = lane.last_output) {
        output->mender->pass(message, output->waiting);
    }
}

StreamWriter::Output* StreamWriter::output_for(std::optional<TraceId> id, Lane& lane, std::uint32_t src) {
    const auto [entry, is_new] = lane.by_src.try_emplace(src, lane.source);
    const TraceSource*& source = entry->second;
    if (const riscv::TraceSettings& framing = lane.source->riscv->settings; is_new && framing.src_bits != 0) {
        source = riscv_source_of(sources_, id, src);
        source = source != nullptr && frames_alike(source->riscv->settings, framing) ? source : nullptr;
    }
    return source != nullptr ? &output_of(*source) : nullptr;
}

void StreamWriter::keep_messages(const Lane& lane) {
    for (const auto& [src, source] : lane.by_src) {
        if (source != nullptr) {
            Output& output = output_of(*source);
            output.mender->flush(output.waiting);
            save(*source, write_size);
        }
    }
}

void StreamWriter::interrupt() {
    for (auto& entry : lanes_) {
        if (Lane& lane = entry.second; lane.splitter) {
            lane.splitter->finish([&](const RiscvMessage& message) { take_message(entry.first, lane, message); });
            keep_messages(lane);
        }
    }
    for (Output& output : outputs_) {
        if (output.mender) {
            output.mender->interrupt();
        }
    }
}

void StreamWriter::save(const TraceSource& source, std::size_t unit) {
    Output& output = output_of(source);
    if (output.waiting.size() < unit) {
        return;
    }
    if (!output.exists) {
        create_folders(folder_);
    }
    FileWriter file(folder_ / file_name_of(source),
                    std::exchange(output.exists, true) ? FileWriter::Mode::Append : FileWriter::Mode::Replace);
    const std::size_t size = round_down(output.waiting.size(), unit);
    file.write(ByteView(output.waiting).first(size));
    file.close();
    output.waiting.erase(output.waiting.begin(), output.waiting.begin() + static_cast<std::ptrdiff_t>(size));
}

}  // namespace tracefab
