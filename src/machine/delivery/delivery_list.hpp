#pragma once

#include <cstddef>
#include <vector>

#include "host/spilled_list.hpp"
#include "machine/delivery/delivered_buffer.hpp"

namespace tracefab {

struct Delivery {
    std::size_t number = 0;  ///< Decoders take the buffers in this order.
    DeliveredBuffer buffer;
    bool is_stored = true;  ///< A session that only counts stores no buffer whose fate is settled.
};

/// A session's deliveries, of which there can be one for each context switch.
class DeliveryList {
public:
    void push_back(const Delivery& delivery);

    std::size_t size() const { return heads_.size(); }
    Delivery operator[](std::size_t index) const;
    bool has_stored() const { return has_stored_; }
    /// The indexes, as a decoder takes them.
    std::vector<std::size_t> order() const;

private:
    struct Head {
        std::size_t number = 0;
        std::size_t first_period = 0;
        std::size_t end_period = 0;
        BufferDamage damage;
        bool is_stored = true;
    };

    SpilledList<Head> heads_;
    SpilledList<DeliveredPeriod> periods_;
    bool has_stored_ = false;
};

}  // namespace tracefab
