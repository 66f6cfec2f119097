#include "files/riscv/stream_mender.hpp"

#include "files/riscv/etrace_reader.hpp"
#include "files/riscv/ntrace_reader.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

/// Error, with ETYPE 0 and the ECODE of lost program trace.
void put_ntrace_loss(const riscv::TraceSettings& settings, Bytes& out) {
    using namespace ntrace_byte;
    constexpr unsigned etype_bits = 4;
    constexpr std::uint32_t program_trace_lost = 4;
    out.push_back(static_cast<std::uint8_t>(mdo.of(raw(NTraceMessage::Code::Error))));
    const std::uint32_t src = Field{0, settings.src_bits}.get(settings.src_id);
    for (std::uint32_t bits = src | program_trace_lost << (settings.src_bits + etype_bits); bits != 0;
         bits >>= mdo.width) {
        out.push_back(
            static_cast<std::uint8_t>(mdo.of(bits) | mseo.of(bits >> mdo.width != 0 ? more_follows : message_ends)));
    }
}

/// A support packet, which also gives the options that the lost start of the stream would have.
void put_etrace_loss(const riscv::TraceSettings& settings, Bytes& out) {
    constexpr Field format_and_subformat{0, 4};
    constexpr Field enabled{4};
    constexpr Field status{6, 2};
    constexpr Field options{8, 5};
    constexpr unsigned payload_bits = 14;
    const std::uint64_t payload = mask_of(format_and_subformat, enabled) |
                                  status.of(raw(ETracePacket::Status::PacketsLost)) |
                                  options.of(etrace_option::implicit_return.when(settings.implicit_return) |
                                             etrace_option::full_address.when(settings.full_address));
    const std::uint64_t bits = Field{0, settings.src_bits}.get(settings.src_id) | payload << settings.src_bits;
    const std::uint64_t size = divide_up(settings.src_bits + payload_bits, 8);
    out.push_back(static_cast<std::uint8_t>(size - etrace_prefix_size(settings, false)));
    for (std::uint64_t index = 0; index < size; ++index) {
        out.push_back(static_cast<std::uint8_t>(bits >> (8 * index)));
    }
}

}  // namespace

void StreamMender::pass(const RiscvMessage& message, Bytes& out) {
    const Role role = role_of(message);
    if (interrupted_ && !resume(message, role, out)) {
        return;
    }
    if (message.follows_alignment) [[unlikely]] {
        flush(out);
        out.resize(out.size() + etrace_alignment_size(settings_));
        out.back() = static_cast<std::uint8_t>(etrace_header::extend.mask());
    }
    if (uncopied_.data() + uncopied_.size() == message.bytes.data()) {
        uncopied_ = {uncopied_.data(), uncopied_.size() + message.bytes.size()};
    } else {
        flush(out);
        uncopied_ = message.bytes;
    }
    tracing_ = role == Role::Other ? tracing_ : role == Role::Sync;
}

void StreamMender::flush(Bytes& out) {
    out.insert(out.end(), uncopied_.begin(), uncopied_.end());
    uncopied_ = {};
}

bool StreamMender::resume(const RiscvMessage& message, Role role, Bytes& out) {
    if (!may_resume_at(message, role)) {
        return false;
    }
    if (tracing_ || (empty_ && settings_.format == riscv::Format::ETrace && role == Role::Sync)) {
        put_loss(out);
    }
    // Only a sync makes sense of the messages after it.
    interrupted_ = role != Role::Sync;
    empty_ = false;
    return true;
}

void StreamMender::finish(Bytes& out) {
    flush(out);
    if (tracing_) {
        put_loss(out);
    }
}

[[gnu::noinline]] StreamMender::Role StreamMender::role_of_format_3(const RiscvMessage& message) const {
    const ETracePacket packet = read_etrace(message.bytes, settings_);
    if (packet.is_sync()) {
        return Role::Sync;
    }
    return packet.ends_tracing() ? Role::Pause : Role::Other;
}

inline StreamMender::Role StreamMender::role_of(const RiscvMessage& message) const {
    if (settings_.format == riscv::Format::ETrace) {
        return is_format_3(message.bytes, settings_) ? role_of_format_3(message) : Role::Other;
    }
    const NTraceMessage::Code code = ntrace_code(message.bytes);
    if (is_sync(code)) {
        return Role::Sync;
    }
    return code == NTraceMessage::Code::ProgTraceCorrelation || code == NTraceMessage::Code::Error ? Role::Pause
                                                                                                   : Role::Other;
}

bool StreamMender::may_resume_at(const RiscvMessage& message, Role role) const {
    if (settings_.format == riscv::Format::ETrace) {
        return role == Role::Sync || read_etrace(message.bytes, settings_).kind == ETracePacket::Kind::Support;
    }
    // The splitter has read a doubtful message without fault.
    return role == Role::Sync && (!message.doubtful || read_ntrace(message.bytes, settings_).starts_tracing());
}

void StreamMender::put_loss(Bytes& out) {
    flush(out);
    (settings_.format == riscv::Format::ETrace ? put_etrace_loss : put_ntrace_loss)(settings_, out);
    tracing_ = false;
}

}  // namespace tracefab
