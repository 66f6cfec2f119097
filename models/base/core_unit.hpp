// The parts of a core that software reaches through system registers, and orders with barriers.
#pragma once

#include <cstdint>
#include <systemc>

#include "tracefab/base/registers/register.hpp"

namespace tracefab {

class InterruptLine;
class RegisterFile;

enum class Barrier : std::uint8_t {
    Instruction,  ///< ISB
    Data,         ///< DSB
    Trace,        ///< TSB CSYNC
};

/// Its CPU calls it between two edges.
class CoreUnit {
public:
    virtual ~CoreUnit() = default;

    virtual RegisterFile& system_registers() = 0;
    /// Null if it has none.
    virtual InterruptLine* interrupt() { return nullptr; }

    /// Of any unit of the core, once it has taken effect.
    virtual void note_write(SystemRegister /*which*/) {}
    virtual void meet(Barrier /*barrier*/) {}
    /// What a data barrier must wait for, or null.
    virtual const sc_core::sc_event* holds_up_barrier() const { return nullptr; }
};

}  // namespace tracefab
