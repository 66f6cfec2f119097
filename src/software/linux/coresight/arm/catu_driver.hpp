#pragma once

#include "software/linux/coresight/arm/etr_buffer.hpp"
#include "software/linux/coresight/device.hpp"

namespace tracefab::os {

/// The helper of the ETR before it. It translates a CATU buffer, and passes any other through.
class CatuDriver final : public Device {
public:
    using Device::Device;

    void probe(Processor& cpu) override;
    bool enable(Processor& cpu, const EtrBuffer& buffer);
    void disable(Processor& cpu);

    unsigned address_width() const { return address_width_; }

private:
    void wait_until_ready(Processor& cpu);

    unsigned address_width_ = 0;
};

/// The CATU that an ETR is linked to, or null.
const ComponentDescription* catu_of(const PlatformDescription& firmware, const ComponentDescription& etr);

}  // namespace tracefab::os
