#include "software/debug/jtag_tap.hpp"

namespace tracefab::debug {
namespace {

constexpr unsigned instruction_length = 4;
constexpr std::uint64_t captured_instruction = 0b0001;
constexpr unsigned id_code_length = 32;
constexpr std::uint64_t id_code = 0x4BA00477;

JtagTap::State state_after(JtagTap::State state, bool tms) {
    using enum JtagTap::State;
    switch (state) {
        case Reset: return tms ? Reset : Idle;
        case Idle:
        case UpdateData:
        case UpdateInstruction: return tms ? SelectData : Idle;
        case SelectData: return tms ? SelectInstruction : CaptureData;
        case CaptureData:
        case ShiftData: return tms ? Exit1Data : ShiftData;
        case Exit1Data: return tms ? UpdateData : PauseData;
        case PauseData: return tms ? Exit2Data : PauseData;
        case Exit2Data: return tms ? UpdateData : ShiftData;
        case SelectInstruction: return tms ? Reset : CaptureInstruction;
        case CaptureInstruction:
        case ShiftInstruction: return tms ? Exit1Instruction : ShiftInstruction;
        case Exit1Instruction: return tms ? UpdateInstruction : PauseInstruction;
        case PauseInstruction: return tms ? Exit2Instruction : PauseInstruction;
        case Exit2Instruction: return tms ? UpdateInstruction : ShiftInstruction;
    }
    return Reset;
}

}  // namespace

void JtagTap::reset() {
    state_ = State::Reset;
    instruction_ = Instruction::IdCode;
}

void JtagTap::rise(bool tms, bool tdi) {
    if (state_ == State::CaptureInstruction) {
        shifter_ = captured_instruction;
        length_ = instruction_length;
    } else if (state_ == State::CaptureData) {
        capture_data();
    } else if (state_ == State::ShiftData || state_ == State::ShiftInstruction) {
        shifter_ = shifter_ >> 1U | static_cast<std::uint64_t>(tdi) << (length_ - 1);
    }
    state_ = state_after(state_, tms);
}

void JtagTap::fall() {
    tdo_ = (shifter_ & 1U) != 0;
    if (state_ == State::Reset) {
        reset();
    } else if (state_ == State::UpdateInstruction) {
        instruction_ = static_cast<Instruction>(shifter_);
    } else if (const std::optional<DebugPort::Chain> selected = chain(); selected && state_ == State::UpdateData) {
        port_.update(*selected, shifter_);
    }
}

std::optional<DebugPort::Chain> JtagTap::chain() const {
    switch (instruction_) {
        case Instruction::Abort: return DebugPort::Chain::Abort;
        case Instruction::DpAccess: return DebugPort::Chain::DebugPort;
        case Instruction::ApAccess: return DebugPort::Chain::AccessPort;
        default: return std::nullopt;
    }
}

void JtagTap::capture_data() {
    if (chain()) {
        shifter_ = port_.capture();
        length_ = DebugPort::chain_length;
    } else if (instruction_ == Instruction::IdCode) {
        shifter_ = id_code;
        length_ = id_code_length;
    } else {
        shifter_ = 0;
        length_ = 1;
    }
}

}  // namespace tracefab::debug
