#pragma once

#include <string>
#include <utility>

#include "machine/processor.hpp"
#include "machine/records/records.hpp"

namespace tracefab {

/// Masks a CPU's interrupts for a scope. Only the outermost is entered in the timing report.
class InterruptsOff {
public:
    InterruptsOff(Processor& cpu, Records& records, std::string name)
        : cpu_(cpu),
          records_(records),
          name_(std::move(name)),
          start_(cpu.now()),
          was_masked_(cpu.mask_interrupts(true)) {}
    ~InterruptsOff() {
        if (!was_masked_) {
            cpu_.mask_interrupts(false);
            if (cpu_.now() != start_) {
                records_.add_interrupts_off(name_, cpu_.now() - start_);
            }
        }
    }
    InterruptsOff(const InterruptsOff&) = delete;
    InterruptsOff& operator=(const InterruptsOff&) = delete;

private:
    Processor& cpu_;
    Records& records_;
    std::string name_;
    Time start_;
    bool was_masked_;
};

}  // namespace tracefab
