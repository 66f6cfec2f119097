#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "files/snapshot/harvest_joiner.hpp"
#include "files/trace_source.hpp"
#include "machine/delivery/delivery_list.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

/// What one session leaves for a decoder.
struct SessionFiles {
    std::filesystem::path folder;                ///< For decode_folder(). Empty if nothing there decodes.
    std::optional<std::filesystem::path> symfs;  ///< The same.
    bool is_riscv = false;
    bool is_temporary = false;    ///< The folder is not for the user.
    std::map<CpuId, Lane> lanes;  ///< Where the files say that each CPU's trace is.
    DeliveryList deliveries;
    PlaceShifts shifts;                      ///< If its one buffer was rewritten.
    CodeDoubt doubt = CodeDoubt::None;       ///< About all of its trace.
    std::optional<Address> lacks_code_from;  ///< Up to the last address, as where it has no kernel.
    std::vector<std::string> snapshots;      ///< The names of those that have all of their code.

    void describe(std::span<const TraceSource> sources) {
        for (const TraceSource& source : sources) {
            is_riscv = source.riscv.has_value();
            lanes[source.cpu] = source.has_frames() ? Lane(source.trace_id()) : std::nullopt;
        }
    }
    void note_doubt(CodeDoubt another) { doubt = std::max(doubt, another); }
    /// The platform's errata and injected faults can make any of its trace mislead.
    void note_faults_of(const PlatformDescription& platform) {
        for (const ComponentDescription& part : platform.components) {
            note_doubt(part.find_parameter("damage_every").value_or(0) != 0      ? CodeDoubt::Damaged
                       : part.find_parameter("erratum_1185472").value_or(0) != 0 ? CodeDoubt::Erratum
                                                                                 : CodeDoubt::None);
        }
    }
};

}  // namespace tracefab
