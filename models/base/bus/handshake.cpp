#include "tracefab/base/bus/handshake.hpp"

namespace tracefab {

[[gnu::cold, gnu::noinline]] void refuse_transfer() {
    throw std::logic_error("a transfer arrived while ready was low");
}

Cause awaiting_peer(const sc_core::sc_interface* peer, std::string_view duty, Time since) {
    const auto* socket = dynamic_cast<const sc_core::sc_object*>(peer);
    if (socket == nullptr || socket->get_parent_object() == nullptr) {
        return Cause::because(Cause::Kind::Outside, "it waits for another module to " + std::string(duty), since);
    }
    return Cause::awaiting({socket, duty}, since);
}

}  // namespace tracefab
