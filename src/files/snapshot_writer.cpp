#include "files/snapshot_writer.hpp"

#include <fmt/core.h>

#include <map>
#include <string>

#include "files/address_space.hpp"
#include "files/folders.hpp"

namespace tracefab {
namespace {

constexpr std::string_view trace_file_name = "trace.bin";

/// One file for each stretch of code, because the lister refuses images that overlap or end in half an instruction.
std::map<std::string, Mapping> code_dumps(const SnapshotDescription& description) {
    constexpr std::uint64_t instruction_size = 4;
    std::map<std::string, Mapping> dumps;
    for (Mapping& mapping : AddressSpace(description.mappings).mappings()) {
        mapping.size = round_down(mapping.size, instruction_size);
        if (mapping.size != 0) {
            dumps.emplace(fmt::format("code_{:016x}.bin", raw(mapping.start)), mapping);
        }
    }
    return dumps;
}

std::string core_ini(const std::string& name, const Etm4Registers& etm, const std::map<std::string, Mapping>& dumps) {
    std::string text = fmt::format("[device]\nname={}\nclass=core\ntype={}\n\n[regs]\n", name,
                                   etm.implies_pointer_authentication() ? "ARMv8.3-A" : "ARMv8-A");
    unsigned index = 0;
    for (const auto& [file, mapping] : dumps) {
        text += fmt::format("\n[dump{}]\nfile={}\naddress={:#x}\nlength={:#x}\n", index++, file, raw(mapping.start),
                            mapping.size);
    }
    return text;
}

std::string etm_ini(const std::string& name, const Etm4Registers& etm) {
    return fmt::format(
        "[device]\nname={}\nclass=trace_source\ntype=ETM4\n\n[regs]\nTRCCONFIGR={:#010x}\nTRCTRACEIDR={:#010x}\n"
        "TRCIDR0={:#010x}\nTRCIDR1={:#010x}\nTRCIDR2={:#010x}\nTRCIDR8={:#010x}\nTRCAUTHSTATUS={:#010x}\n",
        name, etm.trcconfigr, etm.trctraceidr, etm.trcidr0, etm.trcidr1, etm.trcidr2, etm.trcidr8, etm.trcauthstatus);
}

std::map<std::string, std::string> ini_files(const SnapshotDescription& description) {
    const std::map<std::string, Mapping> dumps = code_dumps(description);
    std::map<std::string, std::string> files;
    std::string devices;
    std::string source_buffers;
    std::string core_sources;
    const auto add_device = [&](const std::string& name, const std::string& text) {
        devices += fmt::format("device{}={}.ini\n", files.size(), name);
        files[name + ".ini"] = text;
    };
    for (const TraceSource& source : description.sources) {
        const std::string core = fmt::format("cpu{}", raw(source.cpu));
        const std::string etm = fmt::format("etm{}", raw(source.cpu));
        add_device(core, core_ini(core, source.registers, dumps));
        add_device(etm, etm_ini(etm, source.registers));
        source_buffers += fmt::format("{}={}\n", etm, description.buffer_name);
        core_sources += fmt::format("{}={}\n", core, etm);
    }
    files["snapshot.ini"] = fmt::format(
        "[snapshot]\nversion=1.0\n\n[device_list]\n{}\n[trace]\nmetadata=trace.ini\n\n[tracefab]\nformat={}\n{}",
        devices, snapshot_extension_format, description.task ? fmt::format("task={}\n", raw(*description.task)) : "");
    files["trace.ini"] = fmt::format(
        "[trace_buffers]\nbuffers=buffer0\n\n[buffer0]\nname={}\nfile={}\nformat=coresight\n\n"
        "[source_buffers]\n{}\n[core_trace_sources]\n{}",
        description.buffer_name, trace_file_name, source_buffers, core_sources);
    return files;
}

FileWriter create_trace_file(const std::filesystem::path& folder) {
    create_folders(folder);
    return FileWriter(folder / trace_file_name);
}

}  // namespace

SnapshotWriter::SnapshotWriter(const std::filesystem::path& folder, Input input)
    : folder_(folder), input_(input), trace_(create_trace_file(folder)) {
    if (input == Input::TracePort) {
        // With -tpiu the lister looks for a full sync before it reads frames; without, it wants whole frames.
        write_frames_of(barrier_frame, Input::Memory);
    }
}

void SnapshotWriter::write(ByteView piece) {
    write_frames_of(piece, input_);
}

void SnapshotWriter::write_frames_of(ByteView piece, Input input) {
    Bytes frames;
    for (; input == Input::Memory && gatherer_.between_frames() && piece.size() >= frame_size;
         piece = piece.subspan(frame_size)) {
        Frame frame;
        std::copy_n(piece.begin(), frame_size, frame.begin());
        barrier_remover_.push(frame, frames);
    }
    for (const std::uint8_t byte : piece) {
        const Frame* frame = input == Input::Memory ? gatherer_.push_from_memory(byte) : gatherer_.push_from_port(byte);
        if (frame != nullptr) {
            barrier_remover_.push(*frame, frames);
        }
    }
    trace_.write(frames);
}

void SnapshotWriter::end_harvest() {
    gatherer_.drop_partial_frame();
}

void SnapshotWriter::finish(const SnapshotDescription& description) {
    Bytes last_frame;
    barrier_remover_.flush(last_frame);
    trace_.write(last_frame);
    trace_.close();
    for (const auto& [name, text] : ini_files(description)) {
        write_whole_file(folder_ / name, bytes_of(text));
    }
    for (const auto& [name, mapping] : code_dumps(description)) {
        write_whole_file(folder_ / name, ByteView(*mapping.file).subspan(mapping.file_offset, mapping.size));
    }
}

std::vector<std::filesystem::path> SnapshotWriter::file_names(const SnapshotDescription& description) {
    std::vector<std::filesystem::path> names{trace_file_name};
    for (const auto& [name, text] : ini_files(description)) {
        names.emplace_back(name);
    }
    for (const auto& [name, mapping] : code_dumps(description)) {
        names.emplace_back(name);
    }
    return names;
}

}  // namespace tracefab
