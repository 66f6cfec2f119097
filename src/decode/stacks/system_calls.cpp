#include "decode/stacks/system_calls.hpp"

#include <algorithm>
#include <cstring>

#include "qemu/capture/linux_calls.hpp"

namespace tracefab::decode {
namespace {

/// Padded with zeros where the code ends.
std::uint32_t opcode_at(Address address, const TaskCode& code) {
    const ByteView bytes = code.space.bytes_at(address);
    std::uint32_t opcode = 0;
    if (!bytes.empty()) {
        std::memcpy(&opcode, bytes.data(), std::min(bytes.size(), sizeof(opcode)));
    }
    return opcode;
}

}  // namespace

std::optional<Instruction> classified_at(Address address, const TaskCode& code) {
    if (code.space.mapping_at(address) == nullptr) {
        return std::nullopt;
    }
    return code.isa.classify(opcode_at(address, code), address);
}

bool traps_at(Address address, const TaskCode& code) {
    return !code.isa.system_call_retires && classified_at(address, code).value_or(Instruction{}).system_call;
}

bool is_clone(const Trap& trap, const TaskCode& code) {
    constexpr std::uint64_t bytes_searched = 64;
    const std::uint32_t chooses_clone = code.isa.encode(Operation::ChooseSystemCall, raw(qemu::Call::Clone));
    const std::uint32_t calls = code.isa.encode(Operation::SystemCall, 0);
    const std::uint64_t call = raw(code.isa.resume_address(trap)) - Block::full_size;
    for (std::uint64_t back = Block::full_size; back <= bytes_searched; back += Block::short_size) {
        if (const std::uint32_t opcode = opcode_at(Address{call - back}, code);
            opcode == chooses_clone || opcode == calls) {
            return opcode == chooses_clone;
        }
    }
    return false;
}

}  // namespace tracefab::decode
