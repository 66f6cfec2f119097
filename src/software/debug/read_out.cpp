#include "software/debug/read_out.hpp"

#include <utility>

#include "tracefab/tmc/tmc_registers.hpp"

namespace tracefab::debug {
namespace {

std::string file_of(const std::string& store) {
    return store + ".bin";
}

}  // namespace

ReadOut::ReadOut(Platform& platform, Ledger& ledger, bare::TraceFiles& files)
    : platform_(platform.description()), ledger_(ledger), files_(files) {
    platform.apb().observe([this](const RegisterAccess& access) { note_access(access); });
}

std::set<std::filesystem::path> ReadOut::file_names(const PlatformDescription& platform) {
    std::set<std::filesystem::path> names = bare::TraceFiles::names(platform);
    names.insert(file_of(Ledger::system_memory));
    for (const ComponentDescription* sink : platform.with_role(Role::Sink)) {
        names.insert(file_of(sink->name));
    }
    return names;
}

void ReadOut::note_access(const RegisterAccess& access) {
    // An ETB10 has these three registers too.
    const auto value = static_cast<std::uint32_t>(access.value);
    if (!access.is_write && access.name == tmc::rrd.name) {
        note_word(*platform_.find(access.component), value);
    } else if (access.is_write && access.name == tmc::ctl.name) {
        note_control(*platform_.find(access.component), tmc::capture_enable.is_set(value));
    } else if (access.is_write && access.name == tmc::rrp.name) {
        open_frames_.erase(std::string(access.component));
    }
}

void ReadOut::note_control(const ComponentDescription& sink, bool is_enabled) {
    if (!is_enabled) {
        enabled_sinks_.erase(sink.name);
    } else if (enabled_sinks_.insert(sink.name).second) {
        open_frames_.erase(sink.name);
        has_restarted_ =
            has_restarted_ || last_store_ == sink.name || (last_store_ == Ledger::system_memory && sink.type->is_etr());
    }
}

void ReadOut::note_word(const ComponentDescription& sink, std::uint32_t word) {
    if (word == tmc::no_data) {
        return;
    }
    Bytes& frame = open_frames_[sink.name];
    put_le(frame, word);
    if (frame.size() == frame_size) {
        files_.note_sink(sink.name);
        files_.add_read_out(file_of(sink.name), sink, std::exchange(frame, {}), begins_capture(sink.name));
    }
}

void ReadOut::note_memory_read(const Transfer& transfer) {
    if (raw(transfer.address) % frame_size != 0 && transfer.address != next_in_frame_) {
        return;
    }
    next_in_frame_ = transfer.address + transfer.bytes;
    const auto is_etr = [](const ComponentDescription& each) { return each.type->is_etr(); };
    const Address frame{align_down(raw(transfer.address), frame_size)};
    if (next_in_frame_ == frame + frame_size && std::ranges::any_of(platform_.components, is_etr) &&
        holds_trace(frame)) {
        files_.note_sink(Ledger::system_memory);
        files_.add_trace(file_of(Ledger::system_memory), {{frame, frame_size}, 0, frame_size},
                         begins_capture(Ledger::system_memory));
    }
}

bool ReadOut::holds_trace(Address frame) {
    FrameNames names;
    ledger_.memory().copy(frame, 1, names);
    for (const ByteRange& range : names.ranges) {
        ledger_.lose(range, Loss::Unread);  // Only the copy that this look made.
    }
    return !names.ranges.empty();
}

bool ReadOut::begins_capture(const std::string& store) {
    const bool is_of_another = !last_store_.empty() && last_store_ != store;
    last_store_ = store;
    return std::exchange(has_restarted_, false) || is_of_another;
}

}  // namespace tracefab::debug
