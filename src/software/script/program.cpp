#include "software/script/program.hpp"

#include <fmt/core.h>

#include "platform/description/core_units.hpp"
#include "tracefab/formats/frame.hpp"

namespace tracefab::script {

Bits WantedBits::evaluate(Variables variables, unsigned bytes) const {
    const Bits field{mask.evaluate(variables, bytes), value.evaluate(variables, bytes)};
    const std::uint64_t ones = field.value | set.evaluate(variables, bytes);
    const std::uint64_t zeros = (field.mask & ~field.value) | clear.evaluate(variables, bytes);
    if ((field.value & ~field.mask) != 0) {
        throw StepError(fmt::format("the value {:#x} has bits outside the mask {:#x}", field.value, field.mask));
    }
    if ((ones & zeros) != 0) {
        throw StepError(fmt::format("the bits {:#x} are to be both set and clear", ones & zeros));
    }
    return {ones | zeros, ones};
}

bool If::Compares::holds(Variables variables) const {
    const std::uint64_t number = value.evaluate(variables);
    if (!equals && !below) {
        return number != 0;
    }
    return (!equals || number == equals->evaluate(variables)) && (!below || number < below->evaluate(variables));
}

Address Send::address(Variables variables) const {
    const Window ports = *stm->window();
    const std::uint64_t number = channel.evaluate(variables);
    if (number >= ports.size / stp::Port::size) {
        throw StepError(
            fmt::format("{} has no channel {}; use 0 to {}", stm->name, number, ports.size / stp::Port::size - 1));
    }
    stp::Port chosen = port;
    chosen.channel = static_cast<stp::Channel>(number);
    return ports.base + chosen.offset();
}

DumpMemory::Range DumpMemory::range(Variables variables, const AddressMap& map) const {
    const Range range{Address{address.evaluate(variables)}, size.evaluate(variables)};
    map.require_memory(range.address, range.size);
    if (is_trace && !has_trbe(map.description()) &&
        (raw(range.address) % frame_size != 0 || range.size % frame_size != 0)) {
        throw StepError(
            fmt::format("trace is whole frames, so the address {:#x} and the size {} must be multiples of {}",
                        raw(range.address), range.size, frame_size));
    }
    return range;
}

}  // namespace tracefab::script
