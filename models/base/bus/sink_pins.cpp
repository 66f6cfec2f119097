#include "tracefab/base/bus/sink_pins.hpp"

#include <utility>

#include "tracefab/base/registers/integration.hpp"

namespace tracefab {

SinkPins::SinkPins(Clocked& owner, RegisterFile& registers) : interface_{owner}, registers_(registers) {
    registers.add(integration::ittrflin).value([this] {
        return is_functional()
                   ? 0
                   : integration::trigger_in.when(trigger.level()) | integration::flush_in.when(flush.level());
    });
}

void SinkPins::add_outputs(std::function<bool()> is_full, std::function<bool()> is_complete) {
    registers_.add(integration::itmiscop0);
    const auto unless_driven_by = [this](Field bit, std::function<bool()> level) {
        return [this, bit, level = std::move(level)] {
            return is_functional() ? level() : bit.is_set(registers_[integration::itmiscop0]);
        };
    };
    full.emplace("full", interface_, unless_driven_by(integration::buffer_full, std::move(is_full)));
    complete.emplace("acqcomp", interface_,
                     unless_driven_by(integration::acquisition_complete, std::move(is_complete)));
}

void SinkPins::publish() {
    if (full && complete) {
        full->publish();
        complete->publish();
    }
}

bool SinkPins::is_functional() const {
    return !is_in_integration_mode(registers_);
}

}  // namespace tracefab
