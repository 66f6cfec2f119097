#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/platform.hpp"

namespace tracefab {
class RegisterFile;
}

namespace tracefab::guest {

/// Where the guest finds the registers of a component that has any.
Address guest_address_of(const PlatformDescription& platform, const ComponentDescription& component);
/// And where the stimulus ports of an STM.
Address guest_stimulus_of(const PlatformDescription& platform, const ComponentDescription& stm);

/// The pages of the guest's RAM that stand for the registers, one for each component.
class RegisterWindow {
public:
    RegisterWindow(const Platform& platform, std::span<std::uint8_t> image);

    /// Puts the present value of every register where the guest will load it.
    void publish();
    /// Does to the model what the guest has done to the image, and returns how long the bus would have taken.
    Time replay(CpuId cpu, std::uint32_t offset, unsigned bytes, std::optional<std::uint64_t> stored);
    /// The first part that an access found off, if any.
    const std::string& aborted_at() const { return aborted_at_; }

private:
    struct Page {
        Address base{};
        const Component* module = nullptr;
        const RegisterFile* registers = nullptr;
        std::vector<std::uint32_t> offsets;
    };

    void publish_word(std::size_t page, std::uint32_t offset);

    ApbBus& bus_;
    std::span<std::uint8_t> image_;
    std::vector<Page> pages_;
    std::string aborted_at_;
};

}  // namespace tracefab::guest
