#include "tracefab/system/rom_table.hpp"

#include "models/support/bench.hpp"
#include "support/catch.hpp"
#include "tracefab/base/management.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a ROM table lists signed offsets and ends with zero") {
    Bench bench;
    RomTable table("rom", {}, bench.clock);
    const Address base{0x2000'0000};
    table.add_entry(base, Address{0x2001'0000});
    table.add_entry(base, Address{0x1FFF'F000});
    table.add_entry(base, Address{0xF000'0000});
    CHECK_THROWS_AS(table.add_entry(base, Address{0x1'2000'0000}), std::invalid_argument);
    RegisterFile& registers = *table.registers();
    CHECK(read_register(registers, rom::entry[0]) == 0x0001'0003);
    CHECK(read_register(registers, rom::entry[1]) == 0xFFFF'F003);
    CHECK(read_register(registers, rom::entry[2]) == 0xD000'0003);
    CHECK(read_register(registers, rom::entry[3]) == 0);
    CHECK(read_register(registers, management::cidr[1]) == 0x10);

    for (unsigned entry = 3; entry < 960; ++entry) {
        table.add_entry(base, base + 4096);
    }
    CHECK_THROWS_AS(table.add_entry(base, base + 4096), std::invalid_argument);
}

}  // namespace
}  // namespace tracefab::test
