#include "tracefab/system/timestamp_generator.hpp"

#include "models/support/bench.hpp"
#include "models/support/paces.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the timestamp generator counts its clock's edges while enabled, from any value") {
    Bench bench(GENERATE(each_pace()));
    ClockDomain slow(bench.scheduler, megahertz(50));
    TimestampGenerator generator("generator", {}, slow);
    RegisterFile& registers = *generator.registers();
    CHECK(read_register(registers, tsgen::cntfid0) == 50'000'000);
    bench.run_to(nanoseconds(219));
    write_register(registers, tsgen::cntcr, 0);
    bench.run_to(nanoseconds(1000));
    CHECK(generator.timestamp() == 10);

    write_register(registers, tsgen::cntcvl, 0xFFFF'FFFE);
    CHECK(generator.timestamp() == 10);
    write_register(registers, tsgen::cntcvu, 4);
    write_register(registers, tsgen::cntcr, 1);
    bench.run_to(nanoseconds(1100));
    CHECK(read_register(registers, tsgen::cntcvl) == 3);
    CHECK(read_register(registers, tsgen::cntcvu) == 5);
}

}  // namespace
}  // namespace tracefab::test
