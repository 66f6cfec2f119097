#pragma once

#include <array>
#include <cstdint>

#include "software/linux/coresight/device.hpp"
#include "tracefab/system/cti_registers.hpp"

namespace tracefab::os {

/// What a user has attached through a CTI's folder `channels`: for each trigger, a bit for each channel.
struct CtiChannels {
    std::array<std::uint32_t, cti::triggers> of_inputs{};
    std::array<std::uint32_t, cti::triggers> of_outputs{};
};

class CtiDriver final : public Device {
public:
    CtiDriver(LinuxMachine& machine, const ComponentDescription& description, const CtiChannels& channels)
        : Device(machine, description), channels_(channels) {}

    /// False if someone else has claimed it.
    bool enable(Processor& cpu) const;
    void disable(Processor& cpu) const;

private:
    CtiChannels channels_;
};

}  // namespace tracefab::os
