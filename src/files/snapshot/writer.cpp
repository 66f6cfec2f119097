#include "files/snapshot/writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "files/elf/address_space.hpp"
#include "files/riscv/source_choice.hpp"
#include "files/snapshot/riscv.hpp"
#include "host/folders.hpp"
#include "tracefab/formats/execution.hpp"
#include "tracefab/formats/source_runs.hpp"

namespace tracefab {
namespace {

constexpr std::string_view trace_file_name = "trace.bin";

/// One file for each stretch of code, because the lister refuses images that overlap or end in half an instruction.
std::map<std::string, Mapping> code_dumps(const SnapshotDescription& description) {
    const std::uint64_t instruction_size = are_riscv(description.sources) ? Block::short_size : Block::full_size;
    std::map<std::string, Mapping> dumps;
    for (Mapping& mapping : AddressSpace(description.mappings).mappings()) {
        mapping.size = round_down(mapping.size, instruction_size);
        if (mapping.size != 0) {
            dumps.emplace(fmt::format("code_{:016x}.bin", raw(mapping.start)), mapping);
        }
    }
    return dumps;
}

std::string core_ini(const std::string& name, const TraceSource& source, const std::map<std::string, Mapping>& dumps) {
    const Etm4Registers& etm = source.registers;
    const char* arm = etm.is_ete() ? "ARM-AA64" : etm.implies_pointer_authentication() ? "ARMv8.3-A" : "ARMv8-A";
    std::string text =
        fmt::format("[device]\nname={}\nclass=core\ntype={}\n\n[regs]\n", name, source.riscv ? "RV64GC" : arm);
    unsigned index = 0;
    for (const auto& [file, mapping] : dumps) {
        text += fmt::format("\n[dump{}]\nfile={}\naddress={:#x}\nlength={:#x}\n", index++, file, raw(mapping.start),
                            mapping.size);
    }
    return text;
}

std::string etm_ini(const std::string& name, const Etm4Registers& etm) {
    return fmt::format(
        "[device]\nname={}\nclass=trace_source\ntype={}\n\n[regs]\nTRCCONFIGR={:#010x}\nTRCTRACEIDR={:#010x}\n"
        "TRCIDR0={:#010x}\nTRCIDR1={:#010x}\nTRCIDR2={:#010x}\nTRCIDR8={:#010x}\nTRCAUTHSTATUS={:#010x}\n{}",
        name, etm.is_ete() ? "ETE" : "ETM4", etm.trcconfigr, etm.trctraceidr, etm.trcidr0, etm.trcidr1, etm.trcidr2,
        etm.trcidr8, etm.trcauthstatus, etm.is_ete() ? fmt::format("TRCDEVARCH={:#010x}\n", etm.trcdevarch) : "");
}

std::string harvests_section(std::span<const std::uint64_t> starts) {
    std::string text = starts.empty() ? "" : "\n[tracefab_harvests]\n";
    for (std::size_t index = 0; index < starts.size(); ++index) {
        text += fmt::format("harvest{}={}\n", index + 1, starts[index]);
    }
    return text;
}

std::map<std::string, std::string> ini_files(const SnapshotDescription& description, bool bare = false,
                                             std::span<const std::uint64_t> harvest_starts = {}) {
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
        const std::string tracer = fmt::format("{}{}", source.riscv ? "encoder" : "etm", raw(source.cpu));
        add_device(core, core_ini(core, source, dumps));
        add_device(tracer, source.riscv ? encoder_ini(tracer, *source.riscv) : etm_ini(tracer, source.registers));
        source_buffers += fmt::format("{}={}\n", tracer, description.buffer_name);
        core_sources += fmt::format("{}={}\n", core, tracer);
    }
    for (const StmSource& stm : description.stms) {
        // A component may have any name, even that of another of these files.
        const std::string name = fmt::format("stm{}", &stm - description.stms.data());
        add_device(name, fmt::format("[device]\nname={}\nclass=trace_source\ntype=STM\n\n[regs]\nSTMTCSR={:#010x}\n",
                                     name, stm.stmtcsr));
        source_buffers += fmt::format("{}={}\n", name, description.buffer_name);
    }
    files["snapshot.ini"] = fmt::format(
        "[snapshot]\nversion=1.0\n\n[device_list]\n{}\n[trace]\nmetadata=trace.ini\n\n[tracefab]\nformat={}\n{}",
        devices, snapshot_extension_format, description.task ? fmt::format("task={}\n", raw(*description.task)) : "");
    files["trace.ini"] = fmt::format(
        "[trace_buffers]\nbuffers=buffer0\n\n[buffer0]\nname={}\nfile={}\nformat={}\n\n"
        "[source_buffers]\n{}\n[core_trace_sources]\n{}{}",
        description.buffer_name, trace_file_name, bare ? "source_data" : "coresight", source_buffers, core_sources,
        harvests_section(harvest_starts));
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
        write_frames(barrier_frame);
    }
}

void SnapshotWriter::write(ByteView piece) {
    if (input_ == Input::Bare) {
        trace_.write(piece);
    } else {
        gatherer_.gather(piece, [this](ByteView frames) { write_frames(frames); });
    }
}

void SnapshotWriter::write_frames(ByteView frames) {
    trace_.write(frames);
    while (!frames.empty() && !barrier_follows_trace_) {
        const std::size_t trace = find_barrier(frames);
        has_trace_ |= trace != 0;
        barrier_follows_trace_ = has_trace_ && trace != frames.size();
        frames = frames.subspan(std::min(trace + frame_size, frames.size()));
    }
}

void SnapshotWriter::end_harvest(Cuts cuts) {
    gatherer_.drop_partial_frame();
    const std::uint64_t start = std::exchange(harvest_start_, trace_.position());
    if (start == harvest_start_) {
        return;
    }
    if (start != 0) {
        later_harvests_.push_back(start);
    }
    if (start != 0 && (cuts.at_start || follows_cut_)) {
        breaks_.push_back(start);
        follows_cut_ = false;
    }
    follows_cut_ |= cuts.at_end;
}

bool SnapshotWriter::will_rewrite(const SnapshotDescription& description) const {
    return (barrier_follows_trace_ || !breaks_.empty()) && !(description.sources.empty() && description.stms.empty()) &&
           !are_riscv(description.sources);
}

PlaceShifts SnapshotWriter::rewrite(const SnapshotDescription& description,
                                    const std::function<void(ByteView)>& on_frames) const {
    FileReader harvested(folder_ / trace_file_name);
    remove_file(harvested.path());
    FileWriter rewritten(harvested.path());
    rewritten.write(input_ == Input::TracePort ? ByteView(barrier_frame) : ByteView());
    HarvestJoiner joiner(description.sources, input_ == Input::Bare, description.stms);
    const auto pass_on = [&] {
        const Bytes frames = joiner.take_frames();
        rewritten.write(frames);
        if (on_frames) {
            on_frames(frames);
        }
    };
    const auto join_until = [&](std::uint64_t end) {
        while (harvested.position() != end) {
            joiner.push(harvested.read(std::min(end - harvested.position(), 64 * kibibyte)));
            pass_on();
        }
    };
    for (const std::uint64_t start : breaks_) {
        join_until(start);
        joiner.add_break();
    }
    join_until(harvested.size());
    joiner.finish();
    pass_on();
    rewritten.close();
    return joiner.shifts();
}

PlaceShifts SnapshotWriter::finish(const SnapshotDescription& description,
                                   const std::function<void(ByteView)>& on_rewritten) {
    trace_.close();
    PlaceShifts shifts = will_rewrite(description) ? rewrite(description, on_rewritten) : PlaceShifts();
    // A decoder of RISC-V trace that has not found where packets begin gets its next chance at a harvest's start.
    const auto listed = are_riscv(description.sources) ? std::span(later_harvests_) : std::span<std::uint64_t>();
    for (const auto& [name, text] : ini_files(description, input_ == Input::Bare, listed)) {
        write_whole_file(folder_ / name, bytes_of(text));
    }
    for (const auto& [name, mapping] : code_dumps(description)) {
        write_whole_file(folder_ / name, ByteView(*mapping.file).subspan(mapping.file_offset, mapping.size));
    }
    return shifts;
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
