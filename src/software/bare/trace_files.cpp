#include "software/bare/trace_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "files/elf/address_space.hpp"
#include "files/riscv/source_choice.hpp"
#include "platform/description/core_units.hpp"
#include "platform/description/riscv_paths.hpp"
#include "software/tracer_setup.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/riscv/atb_bridge_registers.hpp"
#include "tracefab/riscv/encoder_params.hpp"
#include "tracefab/riscv/encoder_registers.hpp"
#include "tracefab/stm/stm_registers.hpp"
#include "tracefab/tmc/tmc_registers.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab::bare {
namespace {

/// As the ledger calls the memory that holds a sink's trace.
std::string store_of(const ComponentDescription& sink) {
    return sink.type->is_etr() ? Ledger::system_memory : sink.name;
}

bool are_confusable(const TraceSource& one, const TraceSource& other) {
    return one.trace_id() == other.trace_id() && !(one.riscv && other.riscv && src_tells_apart(std::array{one, other}));
}

}  // namespace

TraceFiles::TraceFiles(Snapshot snapshot, Platform& platform, TraceMemory& memory, std::filesystem::path folder)
    : platform_(platform),
      memory_(memory),
      folder_(std::move(folder)),
      is_bare_(snapshot == Snapshot::OfRamSinks || (snapshot == Snapshot::OfDumps && has_trbe(platform.description()))),
      snapshot_(folder_ / "snapshot", is_bare_                       ? SnapshotWriter::Input::Bare
                                      : snapshot == Snapshot::OfPins ? SnapshotWriter::Input::TracePort
                                                                     : SnapshotWriter::Input::Memory),
      delivery_(
          memory.begin_delivery({.is_riscv = has_riscv_encoders(platform.description()), .is_framed = !is_bare_})) {
    for_decoder_.note_faults_of(platform.description());
    for (Tpiu* port : platform.tpius()) {
        probe(*port, snapshot == Snapshot::OfPins);
    }
    platform.observe_registers([this](const RegisterAccess& access) { note_access(access); });
}

std::set<std::filesystem::path> TraceFiles::names(const PlatformDescription& platform) {
    std::set<std::filesystem::path> all;
    for (const std::filesystem::path& name : SnapshotWriter::file_names({})) {
        all.insert("snapshot" / name);
    }
    for (const ComponentDescription& component : platform.components) {
        if (component.type->store == Store::Pins) {
            all.insert(component.name + ".bin");
        }
    }
    return all;
}

FileWriter& TraceFiles::writer_of(const std::string& file) {
    const auto found = files_.find(file);
    return (found != files_.end() ? found : files_.try_emplace(file, folder_ / file).first)->second;
}

void TraceFiles::add_bytes(const std::string& file, Address address, std::uint64_t size) {
    FileWriter& writer = writer_of(file);
    memory_.peek({{address, size}, 0, size}, [&writer](ByteView bytes) { writer.write(bytes); });
}

void TraceFiles::write_barrier() {
    if (is_bare_) {
        snapshot_.end_harvest({.at_end = true});
    } else {
        snapshot_.write(barrier_frame);
    }
}

void TraceFiles::add_barrier() {
    write_barrier_();
    delivery_.restart();
}

void TraceFiles::add_trace(const std::string& file, const BufferPart& frames, bool follows_loss) {
    FileWriter& writer = writer_of(file);
    if (follows_loss) {
        add_barrier();
    }
    const auto write = [&](ByteView piece) {
        writer.write(piece);
        snapshot_.write(piece.first(round_down(piece.size(), is_bare_ ? 1 : frame_size)));
    };
    memory_.stream(frames, delivery_, write, write_barrier_);
}

void TraceFiles::begin_read_out(const ComponentDescription& sink) {
    memory_.stream_read_out(store_of(sink), {}, delivery_, write_barrier_);
}

void TraceFiles::add_read_out(const std::string& file, const ComponentDescription& sink, ByteView bytes,
                              bool follows_loss) {
    writer_of(file).write(bytes);
    if (follows_loss) {
        add_barrier();
    }
    Bytes& pending = partial_frames_[sink.name];
    pending.insert(pending.end(), bytes.begin(), bytes.end());
    const ByteView frames = ByteView(pending).first(round_down(pending.size(), frame_size));
    memory_.stream_read_out(store_of(sink), frames, delivery_, write_barrier_);
    snapshot_.write(frames);
    pending.erase(pending.begin(), pending.begin() + std::ssize(frames));
}

void TraceFiles::note_stray_word(const ComponentDescription& sink, std::uint32_t word) {
    Bytes& pending = partial_frames_[sink.name];
    put_le(pending, word);
    pending.resize(pending.size() % frame_size);
}

void TraceFiles::probe(Tpiu& port, bool for_snapshot) {
    const std::string name = port.name();
    const auto on_pins = [this, name, for_snapshot](ByteView bytes) {
        writer_of(name + ".bin").write(bytes);
        if (for_snapshot) {
            note_sink(name);
        }
    };
    const auto on_frame = [this, name](ByteView frame, const FrameNames& names) {
        if (sink_ == name) {
            delivery_.join(frame, names, write_barrier_);
            snapshot_.write(frame);
        } else {
            memory_.begin_delivery({}).deliver(frame, names);
        }
    };
    probes_.emplace_back(port, on_pins, for_snapshot ? on_frame : PinProbe::OnFrame());
}

void TraceFiles::note_sink(const std::string& name) {
    if (sink_.empty()) {
        sink_ = description_.buffer_name = name;
    }
}

void TraceFiles::note_mappings(const std::vector<Mapping>& mappings) {
    for (const Mapping& mapping : mappings) {
        if (mappings_.add(mapping) != nullptr) {
            for_decoder_.note_doubt(CodeDoubt::Ambiguous);
        }
    }
}

void TraceFiles::note_source(const TraceSource& source) {
    if (const auto before = sources_.find(source.cpu); before != sources_.end() && before->second != source) {
        for_decoder_.note_doubt(CodeDoubt::Reconfigured);
    }
    sources_[source.cpu] = source;
}

std::uint32_t TraceFiles::peek(const ComponentDescription& component, const Register& which) const {
    return platform_.find(component.name)->registers()->peek(which.offset);
}

void TraceFiles::note_access(const RegisterAccess& access) {
    if (access.is_write && access.name == etm4::prgctlr.name) {
        note_etm(*platform_.description().find(access.component));
    } else if (access.is_write && access.name == stm::tcsr.name) {
        note_stm(*platform_.description().find(access.component));
    } else if (access.is_write && access.name == riscv::tr_te_control.name) {
        note_riscv_encoder(*platform_.description().find(access.component));
    } else if (access.is_write && access.name == riscv::bridge_control.name) {
        note_bridge(access.component);
    } else if (access.is_write && (access.name == tmc::ctl.name || access.name == tmc::rrp.name)) {
        partial_frames_.erase(std::string(access.component));
    }
}

void TraceFiles::keep_one_source(const DeliveredBuffer& dumped, std::vector<std::string>& warnings) {
    std::erase_if(sources_, [&](const auto& entry) {
        const EncoderId own = platform_.encoder(entry.first)->encoder();
        const bool is_first = !dumped.periods.empty() && dumped.periods.front().encoder == own;
        if (!is_first && std::ranges::count(dumped.periods, own, &DeliveredPeriod::encoder) != 0) {
            warnings.push_back(fmt::format(
                "the snapshot leaves out CPU {}, since trace without frames has only one source", raw(entry.first)));
        }
        return !is_first;
    });
}

void TraceFiles::note_etm(const ComponentDescription& etm) {
    if (etm4::enable.is_set(peek(etm, etm4::prgctlr))) {
        note_source(
            {.cpu = *etm.cpu, .registers = setup_of(*platform_.find(etm.name)->registers()), .is_bare = is_bare_});
    }
}

void TraceFiles::note_stm(const ComponentDescription& stm) {
    if (const std::uint32_t control = peek(stm, stm::tcsr); stm::enable.is_set(control) && !is_bare_) {
        stms_[stm.name] = {stm.name, control};
    }
}

void TraceFiles::note_riscv_encoder(const ComponentDescription& encoder) {
    using namespace riscv;
    const std::uint32_t control = peek(encoder, tr_te_control);
    const ComponentDescription& bridge = channel_of(platform_.description(), encoder);
    if (enable.is_set(control) && inst_tracing.is_set(control) && bridge.type->bridges_messages() != is_bare_) {
        const TraceSettings settings =
            trace_settings(control, peek(encoder, tr_te_inst_features), peek(encoder, tr_ts_control),
                           encoder.params<RvEncoderParams>().return_stack);
        RiscvSource source{.settings = settings, .framed = !is_bare_};
        if (source.framed) {
            source.atb_id = static_cast<TraceId>(bridge_id.get(peek(bridge, bridge_control)));
        }
        note_source({.cpu = *encoder.cpu, .riscv = source, .name = encoder.name});
    }
}

/// Software may give a bridge its ID after it has enabled the encoders.
void TraceFiles::note_bridge(std::string_view name) {
    const ComponentDescription& bridge = *platform_.description().find(name);
    if (!riscv::enable.is_set(peek(bridge, riscv::bridge_control))) {
        return;
    }
    for (const ComponentDescription* encoder : platform_.description().with_role(Role::Source)) {
        if (&channel_of(platform_.description(), *encoder) == &bridge) {
            note_riscv_encoder(*encoder);
        }
    }
}

void TraceFiles::describe_sources(std::vector<std::string>& warnings) {
    const auto leave_out = [&warnings](const std::string& whom, TraceId id, bool is_taken) {
        warnings.push_back(fmt::format("the snapshot leaves out {}, whose trace ID {:#x} is {}", whom, raw(id),
                                       is_taken ? "another's too" : "reserved"));
    };
    for (const auto& [cpu, source] : sources_) {
        const bool is_taken = std::ranges::any_of(
            description_.sources, [&own = source](const TraceSource& other) { return are_confusable(own, other); });
        if (is_bare_ && is_taken) {
            warnings.push_back(
                fmt::format("the snapshot leaves out CPU {}, since no SRC tells it from another", raw(cpu)));
        } else if (!is_bare_ && (is_taken || !is_source_id(source.trace_id()))) {
            leave_out(fmt::format("CPU {}", raw(cpu)), source.trace_id(), is_taken);
        } else {
            description_.sources.push_back(source);
        }
    }
    for (const auto& [name, stm] : stms_) {
        const TraceId id = stm.trace_id();
        const bool is_taken = std::ranges::count(description_.sources, id, &TraceSource::trace_id) != 0 ||
                              std::ranges::count(description_.stms, id, &StmSource::trace_id) != 0;
        if (is_taken || !is_source_id(id)) {
            leave_out(name, id, is_taken);
        } else {
            description_.stms.push_back(stm);
        }
    }
}

std::vector<std::string> TraceFiles::finish(const ImageCheck& images) {
    std::ranges::for_each(probes_, &PinProbe::finish);
    for (auto& [name, writer] : files_) {
        writer.close();
    }
    if (sink_.empty()) {
        sources_.clear();
        stms_.clear();
    }
    std::vector<std::string> warnings;
    DeliveredBuffer dumped = delivery_.finish(for_decoder_.doubt != CodeDoubt::None || images.has_strays());
    if (is_bare_) {
        snapshot_.end_harvest({});
    }
    if (is_bare_ && !has_riscv_encoders(platform_.description())) {
        keep_one_source(dumped, warnings);
    }
    describe_sources(warnings);
    description_.mappings = without_clashes(mappings_.all(), images.strays());
    for_decoder_.shifts = snapshot_.finish(description_);
    for_decoder_.describe(description_.sources);
    if (!description_.stms.empty()) {
        message_file_ = {folder_ / "snapshot", std::move(dumped.message_runs), for_decoder_.shifts};
    }
    for_decoder_.deliveries.push_back({.buffer = std::move(dumped)});
    if (description_.sources.empty() && description_.stms.empty()) {
        std::filesystem::remove_all(folder_ / "snapshot");
    } else {
        for_decoder_.folder = folder_ / "snapshot";
        for_decoder_.snapshots = {"snapshot"};
    }
    return warnings;
}

}  // namespace tracefab::bare
