// What the drivers do round an idle state, against the order that each version of Linux has.
#include "src/software/linux/coresight/driven_board.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Catch::EndsWith;
using Catch::StartsWith;
using PmSave = os::DriverParams::PmSave;
using Version = os::DriverParams::Version;

struct TracingBoard : DrivenBoard {
    TracingBoard(const os::DriverParams& driver, const std::vector<std::string>& settings = {}, std::size_t cpu = 0)
        : DrivenBoard(shipped_platform("juno", settings), "tmc_etf0", driver), number(cpu) {
        REQUIRE(enable_path(number, lease));
        on_its_cpu([&](Processor& there) { REQUIRE(devices.enable_source(there, paths[number], {})); });
    }

    void on_its_cpu(const Processor::Work& work) {
        step([&](Processor& cpu) { machine.cross_call(cpu, paths[number].cpu(), work); });
    }
    bool enter_idle() {
        bool may_sleep = false;
        on_its_cpu([&](Processor& there) { may_sleep = devices.enter_idle(there); });
        return may_sleep;
    }
    void sleep_and_wake() {
        on_its_cpu([&](Processor& there) {
            machine.power.set_core(there.id(), false);
            machine.power.set_core(there.id(), true);
            devices.exit_idle(there);
        });
    }

    std::size_t number;
    os::SinkLease lease;
};

TEST_CASE("Linux 6.12 saves an ETM under its OS lock, and restores the enable first") {
    TracingBoard board({.version = Version::Linux612, .pm_save = PmSave::Always});
    REQUIRE(board.enter_idle());
    CHECK(board.visits() == "etm0");
    CHECK_THAT(board.accesses_to("etm0"), StartsWith("{ TRCOSLAR=1 TRCSTATR TRCPRGCTLR TRCCONFIGR") &&
                                              EndsWith("CLAIMCLR TRCPDCR TRCSTATR TRCPDCR=0 }"));
    board.sleep_and_wake();
    CHECK_THAT(board.accesses_to("etm0"),
               StartsWith("{ CLAIMSET=2 TRCPRGCTLR=1 TRCCONFIGR=") && EndsWith("CLAIMSET=2 TRCPDCR=8 TRCOSLAR=0 }"));
    CHECK(board.platform.encoder(CpuId{0})->is_enabled());
    CHECK(board.platform.misuse().entries().empty());
}

TEST_CASE("Linux 7.3 disables the ETM and closes its links, but leaves the sink alone") {
    TracingBoard board({.version = Version::Linux73, .pm_save = PmSave::Always});
    REQUIRE(board.enter_idle());
    CHECK(board.visits() == "etm0 funnel2 funnel0");
    CHECK_THAT(board.accesses_to("etm0"),
               StartsWith("{ TRCOSLAR=1 TRCSTATR TRCPRGCTLR TRCPRGCTLR=0 TRCSTATR TRCCONFIGR"));
    board.sleep_and_wake();
    CHECK(board.visits() == "funnel0 funnel2 etm0");
    CHECK_THAT(board.accesses_to("etm0"), EndsWith("TRCOSLAR=0 TRCPRGCTLR=1 TRCSTATR }"));
    CHECK(board.platform.misuse().entries().empty());
}

TEST_CASE("before Linux 7.3, what firmware says of the first ETM holds for all") {
    const auto [version, marked, is_saved] =
        GENERATE(table<Version, std::string, bool>({{Version::Linux612, "etm0", true},
                                                    {Version::Linux612, "etm3", false},
                                                    {Version::Linux73, "etm0", false},
                                                    {Version::Linux73, "etm3", true}}));
    TracingBoard board({.version = version}, {marked + ".loses_context=true"}, 3);
    REQUIRE(board.enter_idle());
    CHECK(board.accesses_to("etm3").empty() == !is_saved);
}

TEST_CASE("an ETM that cannot drain forbids the idle state, and goes on tracing") {
    TracingBoard board({.pm_save = PmSave::Always});
    board.step([&](Processor& /*cpu*/) { const_cast<ClockDomain&>(board.platform.find("funnel2")->clock()).stop(); });
    // Each new start of the trace makes a sync, until the link is full.
    bool may_sleep = true;
    for (unsigned round = 0; may_sleep && round < 20; ++round) {
        if ((may_sleep = board.enter_idle())) {
            board.sleep_and_wake();
        }
    }
    CHECK(!may_sleep);
    CHECK(board.platform.encoder(CpuId{0})->is_enabled());
    CHECK_THAT(board.dmesg(), Contains("timeout while waiting for Idle Trace Status"));
}

TEST_CASE("TRCPDCR keeps an ETM powered only where it is honoured, and where the driver may set it") {
    const auto [setting, survives] = GENERATE(table<std::string, bool>(
        {{"power_request=honoured", true}, {"power_request=ignored", false}, {"skip_power_up=true", false}}));
    TracingBoard board({}, {"etm0." + setting});
    CHECK((board.accesses_to("etm0").find("TRCPDCR") == std::string::npos) == (setting == "skip_power_up=true"));
    REQUIRE(board.enter_idle());
    board.sleep_and_wake();
    CHECK(board.platform.encoder(CpuId{0})->is_enabled() == survives);
}

}  // namespace
}  // namespace tracefab::test
