#pragma once

#include <exception>
#include <utility>

#include "host/binary_file.hpp"
#include "host/input_error.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab {

/// Takes what leaves a TPIU's pins, for as long as it lives or until finish().
class PinProbe {
public:
    using OnPins = decltype(Tpiu::on_pins);
    using OnFrame = decltype(Tpiu::on_frame);

    /// `on_frame` may be empty.
    PinProbe(Tpiu& port, OnPins on_pins, OnFrame on_frame) : port_(&port) {
        port.on_pins = guarded(std::move(on_pins));
        port.on_frame = on_frame ? guarded(std::move(on_frame)) : OnFrame();
    }
    PinProbe(const PinProbe&) = delete;
    PinProbe& operator=(const PinProbe&) = delete;
    ~PinProbe() { detach(); }

    /// Throws what a write has thrown.
    void finish() {
        detach();
        if (failure_) {
            std::rethrow_exception(failure_);
        }
    }

private:
    /// It is called from a tick, where SystemC would flatten an error into a report.
    template <class Callback>
    Callback guarded(Callback callback) {
        return [this, callback = std::move(callback)](const auto&... arguments) {
            try {
                callback(arguments...);
            } catch (const InputError&) {
                failure_ = std::current_exception();
            }
        };
    }
    void detach() {
        if (Tpiu* port = std::exchange(port_, nullptr)) {
            port->on_pins = nullptr;
            port->on_frame = nullptr;
        }
    }

    Tpiu* port_;
    std::exception_ptr failure_;
};

}  // namespace tracefab
