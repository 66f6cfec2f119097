#include "calibration/packets.hpp"

#include <algorithm>
#include <memory>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

void keep_packet(const void* context, ocsd_datapath_op_t operation, ocsd_trc_index_t index, const void* parsed,
                 std::uint32_t size, const std::uint8_t* bytes) {
    const auto* fields = static_cast<const ocsd_etmv4_i_pkt*>(parsed);
    if (operation == OCSD_OP_DATA && fields->type != ETM4_PKT_I_NOTSYNC) {
        static_cast<std::vector<Packet>*>(const_cast<void*>(context))
            ->push_back({index, {bytes, bytes + size}, *fields});
    }
}

/// The first is what comes before the first sync has ended.
std::vector<std::vector<Bytes>> periods_of(const std::vector<Packet>& packets) {
    std::vector<std::vector<Bytes>> periods(1);
    bool in_sync = false;
    for (const Packet& packet : packets) {
        if (packet.fields.type == ETM4_PKT_I_ASYNC || packet.fields.type == ETM4_PKT_I_TRACE_INFO) {
            in_sync = true;
        } else if (in_sync && packet.fields.type == ETM4_PKT_I_ADDR_CTXT_L_64IS0) {
            in_sync = false;
            periods.emplace_back();
        } else {
            periods.back().push_back(packet.bytes);
        }
    }
    return periods;
}

}  // namespace

std::vector<Packet> parse_packets(ByteView stream, const Etm4Registers& registers) {
    ocsd_etmv4_cfg configuration{};
    configuration.reg_configr = registers.trcconfigr;
    configuration.reg_idr0 = registers.trcidr0;
    configuration.reg_idr1 = registers.trcidr1;
    configuration.reg_idr2 = registers.trcidr2;
    configuration.arch_ver = ARCH_V8;
    configuration.core_prof = profile_CortexA;
    const std::unique_ptr<void, void (*)(void*)> tree(ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0),
                                                      &ocsd_destroy_dcd_tree);
    std::vector<Packet> packets;
    unsigned char id = 0;
    REQUIRE(ocsd_dt_create_decoder(tree.get(), OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_PACKET_PROC, &configuration,
                                   &id) == OCSD_OK);
    REQUIRE(ocsd_dt_attach_packet_callback(tree.get(), id, OCSD_C_API_CB_PKT_MON, reinterpret_cast<void*>(&keep_packet),
                                           &packets) == OCSD_OK);
    std::uint32_t taken = 0;
    ocsd_dt_process_data(tree.get(), OCSD_OP_DATA, 0, static_cast<std::uint32_t>(stream.size()), stream.data(), &taken);
    REQUIRE(taken == stream.size());
    return packets;
}

Comparison compare_between_syncs(const std::vector<Packet>& silicon, const std::vector<Packet>& ours) {
    const auto expected = periods_of(silicon);
    const auto made = periods_of(ours);
    REQUIRE(made.size() == expected.size());
    Comparison result;
    for (std::size_t index = 1; index < expected.size(); ++index) {
        const std::vector<Bytes>& one = expected[index];
        const std::vector<Bytes>& other = made[index];
        const auto head = std::ranges::mismatch(one, other).in1 - one.begin();
        const auto tail =
            std::mismatch(one.rbegin(), one.rend() - head, other.rbegin(), other.rend() - head).first - one.rbegin();
        result.packets += one.size();
        result.differences += std::max(one.size(), other.size()) - static_cast<std::size_t>(head + tail);
    }
    return result;
}

}  // namespace tracefab::test
