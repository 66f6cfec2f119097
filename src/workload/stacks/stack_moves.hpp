// How instructions move pointers between registers and memory, and where an ABI keeps its frame records.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

/// A general register's number. The one that always reads as zero has a number of its own.
enum class GeneralRegister : std::uint8_t { Zero = 32 };
inline constexpr std::size_t register_count = raw(GeneralRegister::Zero) + 1;

/// One step of an instruction. It covers what prologues and epilogues do; any other result is only known to be new.
struct DataMove {
    enum class Kind : std::uint8_t {
        Forget,    ///< value = something else
        Add,       ///< value = base + other + constant
        AddWord,   ///< The same in 32 bits, with the sign extended.
        Subtract,  ///< value = base - other
        Load,      ///< value = the 64 bits at base + constant
        Store,     ///< The 64 bits at base + constant = value
        Link,      ///< value = the address that follows the instruction
    };

    Kind kind = Kind::Forget;
    GeneralRegister value = GeneralRegister::Zero;
    GeneralRegister base = GeneralRegister::Zero;
    GeneralRegister other = GeneralRegister::Zero;
    std::int64_t constant = 0;

    static constexpr DataMove forget(GeneralRegister value) { return {Kind::Forget, value}; }
    static constexpr DataMove offset(GeneralRegister value, GeneralRegister base, std::int64_t constant) {
        return {Kind::Add, value, base, GeneralRegister::Zero, constant};
    }
    static constexpr DataMove load(GeneralRegister value, GeneralRegister base, std::int64_t constant) {
        return {Kind::Load, value, base, GeneralRegister::Zero, constant};
    }
    static constexpr DataMove store(GeneralRegister value, GeneralRegister base, std::int64_t constant) {
        return {Kind::Store, value, base, GeneralRegister::Zero, constant};
    }

    bool operator==(const DataMove&) const = default;
};

using DataMoves = std::vector<DataMove>;

/// An instruction of a prologue or epilogue in generated code.
struct FrameInstruction {
    std::uint32_t opcode = 0;
    std::uint16_t short_opcode = 0;  ///< The same, if the instruction set has short instructions.
};

/// A frame record is two words: the caller's frame pointer, and above it the return address.
struct StackAbi {
    static constexpr std::int64_t word_size = 8;
    static constexpr std::int64_t record_size = 2 * word_size;

    GeneralRegister stack_pointer;
    GeneralRegister frame_pointer;
    GeneralRegister link;
    std::int64_t record_offset;  ///< From the frame pointer.
    bool signal_pushes_record;   ///< Linux links a handler to the interrupted code, with that code's two registers.
    bool has_short_records;      ///< A leaf may save only the frame pointer, in the return address's place.
    /// Appends the steps of an instruction, in order. The upper half of a short one's `opcode` is ignored.
    void (*list_moves)(std::uint32_t opcode, DataMoves& moves);
    std::span<const FrameInstruction> prologue;  ///< Of a function that keeps only a frame record on the stack.
    std::span<const FrameInstruction> epilogue;
};

namespace aarch64 {
extern const StackAbi stack_abi;
}
namespace rv64 {
extern const StackAbi stack_abi;
}

const StackAbi& stack_abi_of(const Isa& isa);

}  // namespace tracefab
