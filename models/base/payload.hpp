#pragma once

#include <cstdint>
#include <span>
#include <tlm>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Sets every attribute that the base protocol requires of a plain read or write.
inline void prepare(tlm::tlm_generic_payload& access, tlm::tlm_command command, Address address,
                    std::span<std::uint8_t> bytes) {
    access.set_command(command);
    access.set_address(raw(address));
    access.set_data_ptr(bytes.data());
    access.set_data_length(static_cast<unsigned>(bytes.size()));
    access.set_streaming_width(static_cast<unsigned>(bytes.size()));
    access.set_byte_enable_ptr(nullptr);
    access.set_dmi_allowed(false);
    access.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

}  // namespace tracefab
