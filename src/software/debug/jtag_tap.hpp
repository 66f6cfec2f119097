#pragma once

#include <cstdint>
#include <optional>

#include "software/debug/debug_port.hpp"

namespace tracefab::debug {

/// The IEEE 1149.1 test access port in front of a debug port.
class JtagTap {
public:
    enum class State : std::uint8_t {
        Reset,
        Idle,
        SelectData,
        CaptureData,
        ShiftData,
        Exit1Data,
        PauseData,
        Exit2Data,
        UpdateData,
        SelectInstruction,
        CaptureInstruction,
        ShiftInstruction,
        Exit1Instruction,
        PauseInstruction,
        Exit2Instruction,
        UpdateInstruction,
    };

    explicit JtagTap(DebugPort& port) : port_(port) {}

    void reset();
    void rise(bool tms, bool tdi);
    void fall();
    bool tdo() const { return tdo_; }

private:
    /// Any other is BYPASS.
    enum class Instruction : std::uint8_t { Abort = 0x8, DpAccess = 0xA, ApAccess = 0xB, IdCode = 0xE };

    std::optional<DebugPort::Chain> chain() const;
    void capture_data();

    DebugPort& port_;
    State state_ = State::Reset;
    Instruction instruction_ = Instruction::IdCode;
    std::uint64_t shifter_ = 0;
    unsigned length_ = 1;
    bool tdo_ = false;
};

}  // namespace tracefab::debug
