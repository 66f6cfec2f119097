#include "software/linux/throttle.hpp"

#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("an event is stopped until the next tick by its 400th interrupt in one") {
    const ScratchDir folder;
    KernelLog log(folder / "dmesg.txt", false);
    const os::SampleRateLimit limit(log);
    os::Throttle throttle;
    // 100,000 samples a second, at 250 ticks.
    for (const Time now : {milliseconds(1), milliseconds(5)}) {
        Time stopped;
        for (int interrupt = 1; interrupt < 400; ++interrupt) {
            stopped += throttle.count(limit, now, microseconds(1));
        }
        CHECK(stopped == Time{});
        CHECK(throttle.count(limit, now, microseconds(1)) == milliseconds(3));
    }
}

TEST_CASE("the sample rate falls once handlers would take over a quarter of a CPU") {
    const ScratchDir folder;
    KernelLog log(folder / "dmesg.txt", false);
    os::SampleRateLimit limit(log);
    // The average is over 128 handlers, and may be 2.5 us.
    limit.note_handler(CpuId{0}, Time{}, nanoseconds(128ULL * 2500));
    CHECK(limit.per_tick() == 400);
    limit.note_handler(CpuId{1}, Time{}, nanoseconds(128ULL * 4000));
    // A quarter of a tick is 1 ms, and a handler is now allowed a quarter more than 4 us.
    CHECK(limit.per_tick() == 200);
    log.close();
    CHECK_THAT(read_file(folder / "dmesg.txt"),
               Catch::EndsWith("(4000 > 2500), lowering kernel.perf_event_max_sample_rate to 50000\n"));
}

}  // namespace
}  // namespace tracefab::test
