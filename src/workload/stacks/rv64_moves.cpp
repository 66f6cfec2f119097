// RV64GC's writes to integer registers.
#include "tracefab/formats/isa/immediate.hpp"
#include "tracefab/formats/isa/rv64.hpp"
#include "tracefab/formats/isa/rv64_encoding.hpp"
#include "workload/stacks/stack_moves.hpp"

namespace tracefab::rv64 {
namespace stack {
namespace {

using namespace encoding;

constexpr GeneralRegister ra{1};
constexpr GeneralRegister sp{2};
constexpr GeneralRegister s0{8};

constexpr unsigned funct3_add = 0;
constexpr unsigned funct3_doubleword = 3;
constexpr unsigned funct7_add = 0x00;
constexpr unsigned funct7_subtract = 0x20;
constexpr unsigned funct5_compare = 0x14;
constexpr unsigned funct5_convert_to_integer = 0x18;
constexpr unsigned funct5_move_to_integer = 0x1C;

constexpr Immediate i_immediate = signed_immediate(0, {imm12});
constexpr Immediate s_immediate = signed_immediate(0, {{7, 5}, {25, 7}});
constexpr Immediate u_immediate = signed_immediate(12, {{12, 20}});
constexpr Immediate ci_immediate = signed_immediate(0, {{2, 5}, {12}});
constexpr Immediate lui_immediate = signed_immediate(12, {{2, 5}, {12}});
constexpr Immediate addi16sp_immediate = signed_immediate(4, {{6}, {2}, {5}, {3, 2}, {12}});
constexpr Immediate addi4spn_immediate = unsigned_immediate(2, {{6}, {5}, {11, 2}, {7, 4}});
constexpr Immediate doubleword_offset = unsigned_immediate(3, {{10, 3}, {5, 2}});
constexpr Immediate ldsp_offset = unsigned_immediate(3, {{5, 2}, {12}, {2, 3}});
constexpr Immediate sdsp_offset = unsigned_immediate(3, {{10, 3}, {7, 3}});

constexpr GeneralRegister named(Field field, std::uint32_t opcode) {
    return field.is_set(opcode) ? static_cast<GeneralRegister>(field.get(opcode)) : GeneralRegister::Zero;
}
/// Three bits name x8 to x15.
constexpr GeneralRegister popular(Field field, std::uint32_t opcode) {
    return static_cast<GeneralRegister>(raw(s0) + field.get(opcode));
}

constexpr DataMove nothing = DataMove::forget(GeneralRegister::Zero);

DataMove jump_move_or_add(std::uint32_t opcode) {
    const GeneralRegister value = named(c_rd_rs1, opcode);
    const bool adds_or_links = c_adds_or_links.is_set(opcode);
    if (c_rs2.is_set(opcode)) {
        return {DataMove::Kind::Add, value, named(c_rs2, opcode), adds_or_links ? value : GeneralRegister::Zero};
    }
    return adds_or_links && value != GeneralRegister::Zero ? DataMove{DataMove::Kind::Link, ra} : nothing;
}

DataMove compressed_move(std::uint32_t opcode) {
    const GeneralRegister value = named(c_rd_rs1, opcode);
    const GeneralRegister popular_value = popular(c_popular_value, opcode);
    const GeneralRegister popular_base = popular(c_popular_base, opcode);
    switch (opcode & mask_of(c_quadrant, c_funct3)) {
        case c_addi4spn: return DataMove::offset(popular_value, sp, addi4spn_immediate.get(opcode));
        case c_lw: return DataMove::forget(popular_value);
        case c_ld: return DataMove::load(popular_value, popular_base, doubleword_offset.get(opcode));
        case c_sd: return DataMove::store(popular_value, popular_base, doubleword_offset.get(opcode));
        case c_addi: return DataMove::offset(value, value, ci_immediate.get(opcode));
        case c_addiw: return {DataMove::Kind::AddWord, value, value, GeneralRegister::Zero, ci_immediate.get(opcode)};
        case c_li: return DataMove::offset(value, GeneralRegister::Zero, ci_immediate.get(opcode));
        case c_lui_addi16sp:
            return value == sp ? DataMove::offset(sp, sp, addi16sp_immediate.get(opcode))
                               : DataMove::offset(value, GeneralRegister::Zero, lui_immediate.get(opcode));
        case c_arithmetic: return DataMove::forget(popular_base);
        case c_slli:
        case c_lwsp: return DataMove::forget(value);
        case c_ldsp: return DataMove::load(value, sp, ldsp_offset.get(opcode));
        case c_jr_jalr: return jump_move_or_add(opcode);
        case c_sdsp: return DataMove::store(named(c_rs2, opcode), sp, sdsp_offset.get(opcode));
        default: return nothing;
    }
}

DataMove full_move(std::uint32_t opcode) {
    const GeneralRegister value = named(rd, opcode);
    const GeneralRegister base = named(rs1, opcode);
    const DataMove new_value = DataMove::forget(value);
    const bool adds = funct3.get(opcode) == funct3_add;
    const bool is_doubleword = funct3.get(opcode) == funct3_doubleword;
    switch (major_opcode.get(opcode)) {
        case op_load: return is_doubleword ? DataMove::load(value, base, i_immediate.get(opcode)) : new_value;
        case op_store:
            return is_doubleword ? DataMove::store(named(rs2, opcode), base, s_immediate.get(opcode)) : nothing;
        case op_imm: return adds ? DataMove::offset(value, base, i_immediate.get(opcode)) : new_value;
        case op_imm_32:
            return adds ? DataMove{DataMove::Kind::AddWord, value, base, GeneralRegister::Zero, i_immediate.get(opcode)}
                        : new_value;
        case op_register:
            if (adds && funct7.get(opcode) == funct7_subtract) {
                return {DataMove::Kind::Subtract, value, base, named(rs2, opcode)};
            }
            return adds && funct7.get(opcode) == funct7_add
                       ? DataMove{DataMove::Kind::Add, value, base, named(rs2, opcode)}
                       : new_value;
        case op_lui: return DataMove::offset(value, GeneralRegister::Zero, u_immediate.get(opcode));
        case op_jal:
        case op_jalr: return {DataMove::Kind::Link, value};
        case op_float:
            switch (funct5.get(opcode)) {
                case funct5_compare:
                case funct5_convert_to_integer:
                case funct5_move_to_integer: return new_value;
                default: return nothing;
            }
        case op_auipc:
        case op_amo:
        case op_register_32:
        case op_system: return new_value;
        default: return nothing;
    }
}

void list_moves(std::uint32_t opcode, DataMoves& moves) {
    const bool is_short = size_of(static_cast<std::uint16_t>(opcode)) == Block::short_size;
    moves.push_back(is_short ? compressed_move(opcode) : full_move(opcode));
}

constexpr std::array<FrameInstruction, 4> prologue{{
    {0xFF010113, 0x1141},  // addi sp, sp, -16
    {0x00113423, 0xE406},  // sd ra, 8(sp)
    {0x00813023, 0xE022},  // sd s0, 0(sp)
    {0x01010413, 0x0800},  // addi s0, sp, 16
}};
constexpr std::array<FrameInstruction, 3> epilogue{{
    {0x00813083, 0x60A2},  // ld ra, 8(sp)
    {0x00013403, 0x6402},  // ld s0, 0(sp)
    {0x01010113, 0x0141},  // addi sp, sp, 16
}};

}  // namespace
}  // namespace stack

const StackAbi stack_abi{.stack_pointer = stack::sp,
                         .frame_pointer = stack::s0,
                         .link = stack::ra,
                         .record_offset = -StackAbi::record_size,
                         .signal_pushes_record = false,
                         .has_short_records = true,
                         .list_moves = stack::list_moves,
                         .prologue = stack::prologue,
                         .epilogue = stack::epilogue};

}  // namespace tracefab::rv64
