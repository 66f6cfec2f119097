#include "os/coresight/sink.hpp"

namespace tracefab::os {

bool Sink::enable_sink(Processor& cpu) {
    if (users_ == 0 && !start_capture(cpu)) {
        return false;
    }
    ++users_;
    return true;
}

void Sink::disable_sink(Processor& cpu) {
    if (--users_ == 0) {
        stop_capture(cpu);
    }
}

}  // namespace tracefab::os
