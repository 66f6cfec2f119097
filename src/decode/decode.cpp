#include "decode/decode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <string_view>
#include <utility>

#include "decode/buffer_reading.hpp"
#include "decode/dumped_code.hpp"
#include "decode/etm4/buffer_decoder.hpp"
#include "decode/messages.hpp"
#include "decode/riscv/buffer_decoder.hpp"
#include "decode/turns.hpp"
#include "files/perf/kcore.hpp"
#include "files/perf/reader.hpp"
#include "files/riscv/source_choice.hpp"
#include "files/snapshot/snapshot.hpp"
#include "host/folders.hpp"

namespace tracefab::decode {
namespace {

void decode_buffer_of(const Snapshot& snapshot, const DumpedCode& code, const std::string& place,
                      TraceVisitor& visitor) {
    const SnapshotDescription& description = snapshot.description;
    const TaskId task = description.task.value_or(unknown_task);
    const CodeOfTask code_of = [&code](const CpuState& state) { return code.code_of(state); };
    FileReader file(snapshot.trace_file);
    visitor.next_buffer();
    if (description.sources.empty()) {
        return;
    }
    if (are_riscv(description.sources)) {
        RiscvBufferDecoder decoder(code_of, visitor);
        decoder.start_buffer(description.sources, task);
        for (const StmSource& stm : description.stms) {
            decoder.pass_over(stm.trace_id());
        }
        for (const std::uint64_t start : snapshot.harvest_starts) {
            decoder.decode(file, start - std::min(start, file.position()));
        }
        decoder.decode(file, file.remaining());
        return;
    }
    if (snapshot.framed) {
        BufferDecoder decoder(description.sources, code_of, visitor, place);
        for (const StmSource& stm : description.stms) {
            decoder.pass_over(stm.trace_id());
        }
        decoder.decode(file, file.size(), task);
    } else {
        SourceDecoder(description.sources.front(), code_of, visitor, place).decode_buffer(file, file.size(), task);
    }
}

std::filesystem::path symfs_in(const std::filesystem::path& folder) {
    std::error_code ignored;
    const bool is_simpleperfs = !std::filesystem::exists(folder / "symfs", ignored) &&
                                std::filesystem::is_directory(folder / "binary_cache", ignored);
    return folder / (is_simpleperfs ? "binary_cache" : "symfs");
}

/// Throws if the path shows by itself why it cannot be decoded.
void refuse_unusable(const std::filesystem::path& path) {
    std::error_code failure;
    const std::filesystem::file_status status = std::filesystem::status(path, failure);
    if (is_directory(status)) {
        return;
    }
    if (!failure && !is_regular_file(status)) {
        throw InputError(path.string(), "this is a pipe or a device, which cannot be read twice; save it to a file");
    }
    FileReader file(path);
    if (file.size() == 0) {
        throw InputError(path.string(), "the file is empty");
    }
    static constexpr std::array<std::pair<std::string_view, std::string_view>, 6> causes{{
        {"\x1F\x8B\x08", "it is compressed with gzip; unpack it first"},
        {"\x28\xB5\x2F\xFD", "it is compressed with zstd; unpack it first"},
        {"\3757zXZ", "it is compressed with xz; unpack it first"},
        {"BZh", "it is compressed with bzip2; unpack it first"},
        {"PK\3\4", "it is a zip archive; unpack it first"},
        {"2ELIFREP", "it is a big-endian recording, which is not supported; decode it with perf"},
    }};
    const Bytes start = file.read(std::min<std::uint64_t>(file.size(), sizeof(std::uint64_t)));
    for (const auto& [magic, cause] : causes) {
        if (std::string(start.begin(), start.end()).starts_with(magic)) {
            throw InputError(path.string(), std::string(cause));
        }
    }
}

}  // namespace

void decode_folder(const std::filesystem::path& folder, TraceVisitor& visitor,
                   const std::optional<std::filesystem::path>& symfs, const std::optional<std::string>& buffer) {
    refuse_unusable(folder);
    if (!buffer && perf::is_perf_data(perf::data_file(folder))) {
        decode_perf_data(folder, symfs.value_or(symfs_in((folder / "..").lexically_normal())), visitor);
    } else if (!buffer && type_at(folder / "perf.data") != std::filesystem::file_type::not_found) {
        refuse_unusable(folder / "perf.data");
        decode_perf_data(folder / "perf.data", symfs.value_or(symfs_in(folder)), visitor);
    } else if (is_file(folder) && !perf::is_perf_data(folder)) {
        throw InputError(folder.string(),
                         "this file is not a perf.data; name a snapshot by its folder, or give a file of RISC-V trace "
                         "its --format");
    } else if (symfs && (is_snapshot(folder / "snapshot") || is_snapshot(folder))) {
        throw InputError(folder.string(), "there is no perf.data here, and only that needs --symfs");
    } else if (is_snapshot(folder / "snapshot")) {
        decode_snapshot(folder / "snapshot", visitor, buffer);
    } else if (is_snapshot(folder)) {
        decode_snapshot(folder, visitor, buffer);
    } else if (buffer) {
        throw InputError(folder.string(), "there is no snapshot here, and only that has a --buffer");
    } else {
        throw InputError(
            folder.string(),
            "there is no perf.data or snapshot here; name the --out folder of a run, a perf.data or a snapshot "
            "folder, or give a file of RISC-V trace its --format");
    }
}

void decode_snapshot(const std::filesystem::path& folder, TraceVisitor& visitor,
                     const std::optional<std::string>& buffer) {
    const std::vector<Snapshot> buffers = read_snapshot_buffers(folder, buffer);
    std::set<std::string> missing;
    for (const Snapshot& snapshot : buffers) {
        missing.insert(snapshot.missing_dumps.begin(), snapshot.missing_dumps.end());
        if (const FileReader file(snapshot.trace_file); snapshot.framed && file.size() % frame_size != 0) {
            visitor.file_broken(
                error_at(file.path(), file.size(), "the file ends in part of a frame; it is cut off or damaged"));
        }
    }
    for (const std::string& name : buffers.front().missing_devices) {
        visitor.error(fmt::format("{} is not there, so its device is passed over", (folder / name).string()));
    }
    for (const std::string& name : missing) {
        visitor.image_missing(name);
    }
    std::deque<DumpedCode> all_code;  // The visitor may keep pointers into it.
    for (const Snapshot& snapshot : buffers) {
        const DumpedCode& code = all_code.emplace_back(snapshot.dumps);
        decode_in_turns([&](TraceVisitor& each) { decode_buffer_of(snapshot, code, folder.string(), each); },
                        FileReader(snapshot.trace_file).size(), !are_riscv(snapshot.description.sources), visitor);
    }
    for (const Snapshot& snapshot : buffers) {
        if (visitor.wants_stm_messages()) {
            decode_messages(snapshot, visitor);
        }
    }
}

void decode_stream(ByteView packets, const Etm4Registers& registers, std::span<const Mapping> mappings,
                   TraceVisitor& visitor) {
    const AddressSpace code(mappings);
    SourceDecoder decoder({CpuId{0}, registers}, same_for_all_tasks(code), visitor, "ETMv4 stream");
    decoder.feed(packets);
    decoder.finish();
}

}  // namespace tracefab::decode
