// RV64GC's instruction fields and opcodes.
#pragma once

#include <cstdint>

#include "tracefab/formats/field.hpp"

namespace tracefab::rv64::encoding {

inline constexpr Field major_opcode{0, 7};
inline constexpr Field rd{7, 5};
inline constexpr Field funct3{12, 3};
inline constexpr Field rs1{15, 5};
inline constexpr Field rs2{20, 5};
inline constexpr Field imm12{20, 12};
inline constexpr Field csr{20, 12};
inline constexpr Field funct7{25, 7};
inline constexpr Field funct5{27, 5};

inline constexpr std::uint32_t op_load = 0x03;
inline constexpr std::uint32_t op_imm = 0x13;
inline constexpr std::uint32_t op_auipc = 0x17;
inline constexpr std::uint32_t op_imm_32 = 0x1B;
inline constexpr std::uint32_t op_store = 0x23;
inline constexpr std::uint32_t op_amo = 0x2F;
inline constexpr std::uint32_t op_register = 0x33;
inline constexpr std::uint32_t op_lui = 0x37;
inline constexpr std::uint32_t op_register_32 = 0x3B;
inline constexpr std::uint32_t op_float = 0x53;
inline constexpr std::uint32_t op_branch = 0x63;
inline constexpr std::uint32_t op_jalr = 0x67;
inline constexpr std::uint32_t op_jal = 0x6F;
inline constexpr std::uint32_t op_system = 0x73;

inline constexpr Field c_quadrant{0, 2};
inline constexpr Field c_rs2{2, 5};
inline constexpr Field c_imm5{2, 5};
inline constexpr Field c_popular_value{2, 3};
inline constexpr Field c_rd_rs1{7, 5};
inline constexpr Field c_popular_base{7, 3};
inline constexpr Field c_adds_or_links{12};
inline constexpr Field c_funct3{13, 3};

inline constexpr std::uint32_t c_addi4spn = c_quadrant.of(0) | c_funct3.of(0);
inline constexpr std::uint32_t c_lw = c_quadrant.of(0) | c_funct3.of(2);
inline constexpr std::uint32_t c_ld = c_quadrant.of(0) | c_funct3.of(3);
inline constexpr std::uint32_t c_sd = c_quadrant.of(0) | c_funct3.of(7);
inline constexpr std::uint32_t c_addi = c_quadrant.of(1) | c_funct3.of(0);
inline constexpr std::uint32_t c_addiw = c_quadrant.of(1) | c_funct3.of(1);
inline constexpr std::uint32_t c_li = c_quadrant.of(1) | c_funct3.of(2);
inline constexpr std::uint32_t c_lui_addi16sp = c_quadrant.of(1) | c_funct3.of(3);
inline constexpr std::uint32_t c_arithmetic = c_quadrant.of(1) | c_funct3.of(4);
inline constexpr std::uint32_t c_j = c_quadrant.of(1) | c_funct3.of(5);
inline constexpr std::uint32_t c_beqz = c_quadrant.of(1) | c_funct3.of(6);
inline constexpr std::uint32_t c_bnez = c_quadrant.of(1) | c_funct3.of(7);
inline constexpr std::uint32_t c_slli = c_quadrant.of(2) | c_funct3.of(0);
inline constexpr std::uint32_t c_lwsp = c_quadrant.of(2) | c_funct3.of(2);
inline constexpr std::uint32_t c_ldsp = c_quadrant.of(2) | c_funct3.of(3);
inline constexpr std::uint32_t c_jr_jalr = c_quadrant.of(2) | c_funct3.of(4);  ///< Also C.MV, C.ADD and C.EBREAK.
inline constexpr std::uint32_t c_sdsp = c_quadrant.of(2) | c_funct3.of(7);

}  // namespace tracefab::rv64::encoding
