#include "files/stp_reader.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "files/opencsd_setup.hpp"

namespace tracefab {
namespace {

constexpr std::uint8_t low_nibble = 0x0F;
constexpr std::uint8_t high_nibble = 0xF0;

stp::Message message_of(const ocsd_generic_trace_elem& element) {
    const ocsd_swt_info_t& info = element.sw_trace_info;
    stp::Message message{.channel = static_cast<stp::Channel>(info.swt_channel_id),
                         .master = static_cast<stp::Master>(info.swt_master_id)};
    if (info.swt_payload_pkt_bitsize == 0) {
        message.kind = stp::Kind::Flag;
    } else {
        std::memcpy(&message.value, element.ptr_extended_data, (info.swt_payload_pkt_bitsize + 7U) / 8);
        message.kind = info.swt_trigger_event != 0 ? stp::Kind::Trigger : stp::Kind::Data;
    }
    if (message.kind == stp::Kind::Data) {
        message.bits = info.swt_payload_pkt_bitsize;
        message.is_marked = info.swt_marker_packet != 0;
    }
    if (info.swt_has_timestamp != 0) {
        message.timestamp = element.timestamp;
    }
    return message;
}

std::optional<stp::PlacedMessage> last_message_of(ByteView bytes) {
    std::optional<stp::PlacedMessage> last;
    StpReader reader;
    reader.on_message = [&last](const stp::PlacedMessage& message) { last = message; };
    reader.feed(bytes);
    return last;
}

}  // namespace

struct StpReader::Element {
    static ocsd_datapath_resp_t take(const void* context, ocsd_trc_index_t /*index*/, std::uint8_t /*id*/,
                                     const ocsd_generic_trace_elem* element) {
        auto& self = *static_cast<StpReader*>(const_cast<void*>(context));
        if (element->elem_type != OCSD_GEN_TRC_ELEM_SWTRACE) {
            return OCSD_RESP_CONT;
        }
        const ocsd_swt_info_t& info = element->sw_trace_info;
        const stp::Message message = message_of(*element);
        if (info.swt_master_err != 0 || info.swt_global_err != 0) {
            const auto master = info.swt_master_err != 0 ? std::optional(message.master) : std::nullopt;
            self.found_.emplace_back([&self, master] { self.on_loss(master); });
        } else if (info.swt_frequency == 0 && (info.swt_payload_pkt_bitsize != 0 || info.swt_marker_packet != 0)) {
            self.found_.emplace_back([&self, message] { self.on_message({message, self.place_}); });
        }
        return OCSD_RESP_CONT;
    }
};

StpReader::StpReader() : tree_(ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0), &ocsd_destroy_dcd_tree) {
    const ocsd_stm_cfg configuration{};  // No register bears on how the packets read.
    unsigned char id = 0;
    if (!tree_ ||
        ocsd_dt_create_decoder(tree_.get(), OCSD_BUILTIN_DCD_STM, OCSD_CREATE_FLG_FULL_DECODER, &configuration, &id) !=
            OCSD_OK ||
        send_elements_to(tree_.get(), &Element::take, this) != OCSD_OK) {
        throw std::runtime_error("OpenCSD has no decoder for an STM");
    }
}

void StpReader::feed(ByteView bytes) {
    // A byte at a time, since OpenCSD does not say where a packet ends.
    for (const std::uint8_t byte : bytes) {
        ++place_;
        if (is_in_step_) {
            decode(byte);
        }
        watch_for_sync(byte);
    }
}

bool StpReader::interrupt() {
    ones_ = 0;
    return std::exchange(is_in_step_, false);
}

void StpReader::decode(std::uint8_t byte) {
    std::uint32_t taken = 0;
    is_in_step_ = !OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(tree_.get(), OCSD_OP_DATA, 0, 1, &byte, &taken));
    for (const std::function<void()>& call : std::exchange(found_, {})) {
        call();
    }
    if (!is_in_step_) {
        on_error(place_ - 1);
    }
}

/// OpenCSD's own search never gets past an ASYNC that follows a nibble of ones, so it is shown only a plain one.
void StpReader::watch_for_sync(std::uint8_t byte) {
    const bool ends_low = (byte & low_nibble) == 0 && ones_ >= stp::async_ones;
    const bool ends_high = byte == low_nibble && ones_ + 1 >= stp::async_ones;
    ones_ = byte == UINT8_MAX ? std::min(ones_ + 2, stp::async_ones) : (byte & high_nibble) == high_nibble ? 1 : 0;
    if (is_in_step_ || (!ends_low && !ends_high)) {
        return;
    }
    std::uint32_t taken = 0;
    ocsd_dt_process_data(tree_.get(), OCSD_OP_RESET, 0, 0, nullptr, &taken);
    decode(ends_low ? high_nibble : 0);
    for (unsigned count = 0; count < stp::async_ones / 2; ++count) {
        decode(UINT8_MAX);
    }
    decode(byte);
}

Bytes whole_messages(ByteView bytes) {
    const std::optional<stp::PlacedMessage> last = last_message_of(bytes);
    if (!last) {
        return {};
    }
    // Unless the message needs the last nibble, that begins another packet, and becomes a NULL.
    Bytes cut(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(last->end));
    cut.back() &= low_nibble;
    if (last_message_of(cut) != last) {
        cut.back() = bytes[last->end - 1];
    }
    return cut;
}

}  // namespace tracefab
