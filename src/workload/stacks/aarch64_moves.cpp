// A64's writes to general registers, by the encoding classes of the Arm architecture reference manual.
#include "tracefab/formats/isa/aarch64_encoding.hpp"
#include "tracefab/formats/isa/immediate.hpp"
#include "workload/stacks/stack_moves.hpp"

namespace tracefab::aarch64 {
namespace stack {
namespace {

using namespace encoding;

constexpr GeneralRegister fp{29};
constexpr GeneralRegister lr{30};
constexpr GeneralRegister sp{31};

constexpr Field subtracts{30};
constexpr Field sets_flags{29};
constexpr Field logical_operation{29, 2};
constexpr Field shifts_by_12{22};
constexpr Field halfword{21, 2};
constexpr Field shift_amount{10, 6};
constexpr Field extension_size{13, 2};
constexpr Field extension_shift{10, 3};
constexpr Field conversion{16, 3};

constexpr Immediate imm9 = signed_immediate(0, {{12, 9}});
constexpr Immediate imm7 = signed_immediate(0, {{15, 7}});
constexpr Field access_size{30, 2};
constexpr Field is_vector{26};
constexpr Field has_scaled_offset{24};
constexpr Field access_operation{22, 2};
constexpr Field loads{22};
constexpr Field has_register_operand{21};
constexpr Field single_indexing{10, 2};
constexpr Field pair_indexing{23, 2};
constexpr Field is_only_ordered{23};
constexpr Field is_exclusive_pair{21};

constexpr Field element_size{22, 2};
constexpr Field element_pattern{5, 5};
constexpr Field element_multiplier{16, 4};
constexpr Field adds_count{20};
constexpr Field subtracts_count{10};
constexpr Field is_predicate_length{22};
constexpr Immediate vector_count = signed_immediate(0, {{5, 6}});

/// In bytes, as every modelled core has it.
constexpr std::int64_t vector_length = 16;
constexpr unsigned all_elements = 31;
constexpr unsigned doubleword = 3;
constexpr unsigned pair_of_doublewords = 2;
constexpr unsigned operation_store = 0;
constexpr unsigned operation_load = 1;
constexpr unsigned operation_ands = 3;
constexpr unsigned post_index = 1;
constexpr unsigned pre_index = 3;
constexpr unsigned signed_to_float = 2;
constexpr unsigned unsigned_to_float = 3;
constexpr unsigned move_to_float = 7;

/// A class of encodings, from its bits as the manual draws them: 0, 1, or a dot for either. The rest may be anything.
class Pattern {
public:
    consteval explicit Pattern(std::string_view bits) {
        unsigned position = 32;
        for (const char bit : bits) {
            if (bit != ' ') {
                const Field field{--position};
                fixed_ |= field.when(bit != '.');
                ones_ |= field.when(bit == '1');
            }
        }
    }

    constexpr bool matches(std::uint32_t opcode) const { return (opcode & fixed_) == ones_; }

private:
    std::uint32_t fixed_ = 0;
    std::uint32_t ones_ = 0;
};

constexpr Pattern data_immediate{"... 100"};
constexpr Pattern add_immediate{"... 100010"};
constexpr Pattern logical_immediate{"... 100100"};
constexpr Pattern move_zero{". 10 100101"};
constexpr Pattern data_register{".... 101"};
constexpr Pattern add_shifted{"... 01011 .. 0"};
constexpr Pattern add_extended{"... 01011 00 1"};
constexpr Pattern move_register{"1 01 01010 00 0 ..... 000000 11111"};
constexpr Pattern conditional_compare{"... 11010010"};
constexpr Pattern branch_and_link{"1 00101"};
constexpr Pattern branch_and_link_register{"1101011 . 0 01 11111"};
constexpr Pattern system_read{"1101010100 1"};
constexpr Pattern atomic_operation{".. 111 0 00 .. 1 ..... .... 00"};
constexpr Pattern compare_and_swap{".. 001000 1 . 1"};
constexpr Pattern compare_and_swap_pair{"0 . 001000 0 . 1"};
constexpr Pattern access_single{".. 111 . 0"};
constexpr Pattern access_pair{".. 101 . 0"};
constexpr Pattern access_exclusive{".. 001000"};
constexpr Pattern load_literal{".. 011 0 00"};
constexpr Pattern prefetch_literal{"11 011 0 00"};
constexpr Pattern prefetch{"11 111 0 0. 10"};
constexpr Pattern structure_post_index{"0 . 00110 . 1"};
constexpr Pattern convert_integer{". 0 0 11110 .. 1 ..... 000000"};
constexpr Pattern convert_fixed_point{". 0 0 11110 .. 0"};
constexpr Pattern move_from_element{"0 . 0 01110000 ..... 0 01.1 1"};
constexpr Pattern sign_or_authenticate{"1 1 0 11010110 00001"};
constexpr Pattern load_acquire_unscaled{".. 011001 .. 0 ......... 00"};
constexpr Pattern add_vector_length{"00000100 0.1 ..... 01010"};
constexpr Pattern read_vector_length{"00000100 101 11111 01010"};
constexpr Pattern count_elements{"00000100 .. 1. .... 11100"};
constexpr Pattern count_saturating{"00000100 .. 1. .... 1111"};
constexpr Pattern count_predicate{"00100101 .. 100 000 10"};
constexpr Pattern add_predicate_count{"00100101 .. 101... 10001"};
constexpr Pattern extract_last{"00000101 .. 1.000. 101"};

/// Number 31 is the stack pointer in some operands, and zero in the others.
constexpr GeneralRegister or_sp(Field field, std::uint32_t opcode) {
    return static_cast<GeneralRegister>(field.get(opcode));
}
constexpr GeneralRegister or_zero(Field field, std::uint32_t opcode) {
    return or_sp(field, opcode) == sp ? GeneralRegister::Zero : or_sp(field, opcode);
}
constexpr GeneralRegister sum_register(std::uint32_t opcode) {
    return sets_flags.is_set(opcode) ? or_zero(rd, opcode) : or_sp(rd, opcode);
}

DataMove with_immediate(std::uint32_t opcode) {
    if (add_immediate.matches(opcode)) {
        const std::int64_t amount = std::int64_t{imm12.get(opcode)} << (shifts_by_12.is_set(opcode) ? 12 : 0);
        return is_64_bit.is_set(opcode) ? DataMove::offset(sum_register(opcode), or_sp(rn, opcode),
                                                           subtracts.is_set(opcode) ? -amount : amount)
                                        : DataMove::forget(sum_register(opcode));
    }
    if (move_zero.matches(opcode)) {
        const std::uint64_t number = std::uint64_t{imm16.get(opcode)} << (imm16.width * halfword.get(opcode));
        return DataMove::offset(or_zero(rd, opcode), GeneralRegister::Zero, static_cast<std::int64_t>(number));
    }
    const bool may_be_sp = logical_immediate.matches(opcode) && logical_operation.get(opcode) != operation_ands;
    return DataMove::forget(may_be_sp ? or_sp(rd, opcode) : or_zero(rd, opcode));
}

DataMove with_registers(std::uint32_t opcode) {
    const DataMove::Kind sum = subtracts.is_set(opcode) ? DataMove::Kind::Subtract : DataMove::Kind::Add;
    if (move_register.matches(opcode)) {
        return DataMove::offset(or_zero(rd, opcode), or_zero(rm, opcode), 0);
    }
    if (add_extended.matches(opcode)) {
        const bool is_plain =
            is_64_bit.is_set(opcode) && extension_size.get(opcode) == doubleword && !extension_shift.is_set(opcode);
        return is_plain ? DataMove{sum, sum_register(opcode), or_sp(rn, opcode), or_zero(rm, opcode)}
                        : DataMove::forget(sum_register(opcode));
    }
    if (add_shifted.matches(opcode) && is_64_bit.is_set(opcode) && !shift_amount.is_set(opcode)) {
        return {sum, or_zero(rd, opcode), or_zero(rn, opcode), or_zero(rm, opcode)};
    }
    return DataMove::forget(conditional_compare.matches(opcode) ? GeneralRegister::Zero : or_zero(rd, opcode));
}

/// Lists the write to the base register that comes before an access, and gives the offset that is left.
std::int64_t index_before(unsigned indexing, GeneralRegister base, std::int64_t offset, DataMoves& moves) {
    if (indexing == pre_index) {
        moves.push_back(DataMove::offset(base, base, offset));
    }
    return indexing == pre_index || indexing == post_index ? 0 : offset;
}

void index_after(unsigned indexing, GeneralRegister base, std::int64_t offset, DataMoves& moves) {
    if (indexing == post_index) {
        moves.push_back(DataMove::offset(base, base, offset));
    }
}

void list_single_access(std::uint32_t opcode, DataMoves& moves) {
    const GeneralRegister base = or_sp(rn, opcode);
    const GeneralRegister value = or_zero(rt, opcode);
    const bool is_scaled = has_scaled_offset.is_set(opcode);
    const bool has_offset = is_scaled || !has_register_operand.is_set(opcode);
    const unsigned indexing = is_scaled || !has_offset ? 0 : single_indexing.get(opcode);
    const std::int64_t offset = is_scaled ? imm12.get(opcode) * StackAbi::word_size : imm9.get(opcode);
    const std::int64_t left = index_before(indexing, base, offset, moves);
    if (!is_vector.is_set(opcode) && !prefetch.matches(opcode)) {
        const bool is_followed = has_offset && access_size.get(opcode) == doubleword;
        const unsigned operation = access_operation.get(opcode);
        if (operation != operation_store) {
            moves.push_back(is_followed && operation == operation_load ? DataMove::load(value, base, left)
                                                                       : DataMove::forget(value));
        } else if (is_followed) {
            moves.push_back(DataMove::store(value, base, left));
        }
    }
    index_after(indexing, base, offset, moves);
}

void list_pair_access(std::uint32_t opcode, DataMoves& moves) {
    const GeneralRegister base = or_sp(rn, opcode);
    const GeneralRegister first = or_zero(rt, opcode);
    const GeneralRegister second = or_zero(rt2, opcode);
    const unsigned size = access_size.get(opcode);
    const bool is_general = !is_vector.is_set(opcode);
    const std::int64_t scale = std::int64_t{4} << (is_general ? size / 2 : size);
    const std::int64_t offset = imm7.get(opcode) * scale;
    const std::int64_t left = index_before(pair_indexing.get(opcode), base, offset, moves);
    if (is_general && size == pair_of_doublewords) {
        const auto access = loads.is_set(opcode) ? DataMove::load : DataMove::store;
        const DataMove low = access(first, base, left);
        const DataMove high = access(second, base, left + scale);
        // The base must outlast the first access.
        moves.insert(moves.end(), {first == base ? high : low, first == base ? low : high});
    } else if (is_general && loads.is_set(opcode)) {
        moves.insert(moves.end(), {DataMove::forget(first), DataMove::forget(second)});
    }
    index_after(pair_indexing.get(opcode), base, offset, moves);
}

void list_exclusive_access(std::uint32_t opcode, DataMoves& moves) {
    if (compare_and_swap.matches(opcode) || compare_and_swap_pair.matches(opcode)) {
        moves.push_back(DataMove::forget(or_zero(rs, opcode)));
        if (compare_and_swap_pair.matches(opcode)) {
            moves.push_back(DataMove::forget(or_zero(rs, opcode | rs.of(1))));
        }
    } else if (loads.is_set(opcode)) {
        moves.push_back(DataMove::forget(or_zero(rt, opcode)));
        if (is_exclusive_pair.is_set(opcode)) {
            moves.push_back(DataMove::forget(or_zero(rt2, opcode)));
        }
    } else if (!is_only_ordered.is_set(opcode)) {
        moves.push_back(DataMove::forget(or_zero(rs, opcode)));
    }
}

bool converts_to_integer(std::uint32_t opcode) {
    const unsigned kind = conversion.get(opcode);
    return (convert_integer.matches(opcode) || convert_fixed_point.matches(opcode)) && kind != signed_to_float &&
           kind != unsigned_to_float && kind != move_to_float;
}

/// SVE's frames have sizes in vectors.
std::optional<DataMove> with_vector_length(std::uint32_t opcode) {
    const GeneralRegister result = or_zero(rd, opcode);
    const std::int64_t bytes =
        vector_count.get(opcode) * (is_predicate_length.is_set(opcode) ? vector_length / 8 : vector_length);
    if (add_vector_length.matches(opcode)) {
        return DataMove::offset(or_sp(rd, opcode), or_sp(rm, opcode), bytes);
    }
    if (read_vector_length.matches(opcode)) {
        return DataMove::offset(result, GeneralRegister::Zero, bytes);
    }
    if (count_elements.matches(opcode) && element_pattern.get(opcode) == all_elements) {
        const std::int64_t count = (vector_length >> element_size.get(opcode)) * (element_multiplier.get(opcode) + 1);
        return DataMove::offset(result, adds_count.is_set(opcode) ? result : GeneralRegister::Zero,
                                subtracts_count.is_set(opcode) ? -count : count);
    }
    const bool writes = count_elements.matches(opcode) || count_saturating.matches(opcode) ||
                        count_predicate.matches(opcode) || add_predicate_count.matches(opcode) ||
                        extract_last.matches(opcode);
    return writes ? std::optional(DataMove::forget(result)) : std::nullopt;
}

/// Hints have no moves. Nor has signing or authenticating a pointer, which leaves the bits that Linux reports.
void list_moves(std::uint32_t opcode, DataMoves& moves) {
    if (sign_or_authenticate.matches(opcode)) {
        return;
    }
    if (data_immediate.matches(opcode)) {
        moves.push_back(with_immediate(opcode));
    } else if (data_register.matches(opcode)) {
        moves.push_back(with_registers(opcode));
    } else if (atomic_operation.matches(opcode)) {
        moves.push_back(DataMove::forget(or_zero(rt, opcode)));
    } else if (access_single.matches(opcode)) {
        list_single_access(opcode, moves);
    } else if (access_pair.matches(opcode)) {
        list_pair_access(opcode, moves);
    } else if (access_exclusive.matches(opcode)) {
        list_exclusive_access(opcode, moves);
    } else if (structure_post_index.matches(opcode)) {
        moves.push_back(DataMove::forget(or_sp(rn, opcode)));
    } else if (branch_and_link.matches(opcode) || branch_and_link_register.matches(opcode)) {
        moves.push_back({DataMove::Kind::Link, lr});
    } else if ((load_literal.matches(opcode) && !prefetch_literal.matches(opcode)) || system_read.matches(opcode) ||
               converts_to_integer(opcode) || move_from_element.matches(opcode) ||
               (load_acquire_unscaled.matches(opcode) && access_operation.get(opcode) != operation_store)) {
        moves.push_back(DataMove::forget(or_zero(rd, opcode)));
    } else if (const std::optional<DataMove> move = with_vector_length(opcode)) {
        moves.push_back(*move);
    }
}

constexpr std::array<FrameInstruction, 2> prologue{{
    {0xA9BF7BFD},  // stp x29, x30, [sp, #-16]!
    {0x910003FD},  // mov x29, sp
}};
constexpr std::array<FrameInstruction, 1> epilogue{{
    {0xA8C17BFD},  // ldp x29, x30, [sp], #16
}};

}  // namespace
}  // namespace stack

const StackAbi stack_abi{.stack_pointer = stack::sp,
                         .frame_pointer = stack::fp,
                         .link = stack::lr,
                         .record_offset = 0,
                         .signal_pushes_record = true,
                         .has_short_records = false,
                         .list_moves = stack::list_moves,
                         .prologue = stack::prologue,
                         .epilogue = stack::epilogue};

}  // namespace tracefab::aarch64
