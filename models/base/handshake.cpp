#include "tracefab/base/handshake.hpp"

namespace tracefab {

[[gnu::cold, gnu::noinline]] void refuse_transfer() {
    throw std::logic_error("a transfer arrived while ready was low");
}

}  // namespace tracefab
