#include "files/snapshot/whole_packets.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "files/opencsd_setup.hpp"

namespace tracefab {
namespace {

struct PacketEnds {
    std::size_t last_whole = 0;
    bool awaits_address = false;

    static void note(const void* context, ocsd_datapath_op_t operation, ocsd_trc_index_t index, const void* parsed,
                     std::uint32_t size, const std::uint8_t* /*bytes*/) {
        auto& self = *static_cast<PacketEnds*>(const_cast<void*>(context));
        const auto* packet = static_cast<const ocsd_etmv4_i_pkt*>(parsed);
        if (operation != OCSD_OP_DATA || packet->type == ETM4_PKT_I_INCOMPLETE_EOT) {
            return;
        }
        self.awaits_address =
            packet->type == ETM4_PKT_I_EXCEPT || (self.awaits_address && packet->type == ETM4_PKT_I_CTXT);
        self.last_whole = self.awaits_address ? self.last_whole : index + size;
    }
};

}  // namespace

std::size_t size_of_whole_packets(ByteView packets, const Etm4Registers& registers) {
    const std::unique_ptr<void, decltype(&ocsd_destroy_dcd_tree)> tree(ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0),
                                                                       &ocsd_destroy_dcd_tree);
    const ocsd_etmv4_cfg configuration = opencsd_configuration(registers);
    unsigned char id = 0;
    PacketEnds ends;
    if (ocsd_dt_create_decoder(tree.get(), OCSD_BUILTIN_DCD_ETMV4I, OCSD_CREATE_FLG_PACKET_PROC, &configuration, &id) !=
            OCSD_OK ||
        ocsd_dt_attach_packet_callback(tree.get(), id, OCSD_C_API_CB_PKT_MON,
                                       reinterpret_cast<void*>(&PacketEnds::note), &ends) != OCSD_OK) {
        return packets.size();  // Nor will it decode them.
    }
    std::uint32_t taken = 0;
    ocsd_dt_process_data(tree.get(), OCSD_OP_DATA, 0, static_cast<std::uint32_t>(packets.size()), packets.data(),
                         &taken);
    return std::min(ends.last_whole, packets.size());
}

}  // namespace tracefab
