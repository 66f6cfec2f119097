// A guest writes to the STM through Linux's own driver.
#include "end_to_end/guest.hpp"
#include "full/releases.hpp"
#include "support/listed_messages.hpp"

namespace tracefab::test {
namespace {

const std::string open_stm_session = R"(set -e; cd /sys/bus/coresight/devices
    mkdir -p /sys/kernel/config/stp-policy/stm0.test/default
    echo 1 >tmc_etr0/enable_sink
    )";

/// What the data of the messages spell, with a bar for each flag.
std::string text_listed_in(const std::filesystem::path& folder) {
    std::string text;
    for (const ListedMessage& message : listed_messages(folder)) {
        for (std::size_t byte = 0; byte < message.digits.size() / 2; ++byte) {
            text += static_cast<char>(message.value() >> (8 * byte));
        }
        text += message.digits.empty() ? "|" : "";
    }
    return text;
}

TEST_CASE("what a guest writes to /dev/stm0 decodes, alone and beside an ETM's trace") {
    const bool has_etm = GENERATE(true, false);
    const Workspace work;
    prepare_linux(work, "7.3");
    const std::string etm = has_etm ? "/sys/bus/coresight/devices/etm1/enable_source" : "/dev/null";
    // 23 bytes take stores of every width.
    const CommandResult result = run_in_guest(work, "--platform juno --linux 7.3 --verify",
                                              open_stm_session + "echo 1 >stm0/enable_source; echo 1 >" + etm + R"(
        taskset 2 sh -c 'printf "twenty-three characters"; /work/chains 3 >/dev/null; printf done' >/dev/stm0
        echo 0 >)" + etm + "; cat /dev/tmc_etr0 >/work/trace.bin",
                                              1);
    // That status is for the driver's own fault, which is to shift by -1 for a flag.
    CHECK(work.report("guest.kernel_reports").elements().size() == 1);
    CHECK_THAT(result.err,
               Catch::Contains("UBSAN: shift-out-of-bounds") && Catch::Contains("8 messages decode as written"));
    CHECK(text_listed_in(work.out()) == "twenty-three characters|done|");
    CHECK(listed_messages(work.out()).front().master == 0x41);
    CHECK(work.count("messages.written") == 8);
    CHECK(work.count("messages.delivered") == 8);
    CHECK(work.count("guest.flaw_count") == 0);
    CHECK(work.by_lister().size() == work.count("instructions.delivered"));
    CHECK(is_part_of(list_of(single_step({workload("chains"), "3"}), [](Address each) { return raw(each); }),
                     user_part(work.by_lister())) == has_etm);
}

TEST_CASE("a guest's program that maps the STM's ports is stalled by them, and is traced exactly") {
    const Workspace work;
    prepare_linux(work, "7.3");
    REQUIRE(work.shell("aarch64-linux-gnu-g++ -std=c++20 -O2 -static -o stimulus " +
                       shipped("tests/full/guests/stimulus.cpp"))
                .status == 0);
    // Its loop is the only code that runs just 20,000 times. The timer interrupts it too.
    run_in_guest(work, "--platform juno --linux 7.3 --verify --file stimulus --set stm0.clock=10MHz --set stm0.width=8",
                 open_stm_session + R"(echo 0x800000 >tmc_etr0/buffer_size; echo 1 >etm1/enable_source
        taskset 2 /work/stimulus 20000
        echo 0 >etm1/enable_source; cat /dev/tmc_etr0 >/work/trace.bin)");
    const std::vector<ListedMessage> messages = listed_messages(work.out());
    REQUIRE(messages.size() == 20'000);
    std::uint64_t next = 0;
    CHECK(std::ranges::all_of(
        messages, [&next](const ListedMessage& each) { return each.value() == next++ && each.channel % 16 == 1; }));
    std::map<std::uint64_t, std::uint64_t> runs;
    for (const std::uint64_t address : user_part(work.by_lister())) {
        ++runs[address];
    }
    CHECK(std::ranges::count_if(runs, [](const auto& each) { return each.second > 19'000; }) == 4);
    CHECK(std::ranges::count_if(runs, [](const auto& each) { return each.second == 20'000; }) == 4);
    // A message has 4.5 bytes, of which one leaves in each cycle. The first cycle of a store is no stall.
    CHECK(work.count("components.stm0.stall_cycles") == Approx(20'000 * 3.5).epsilon(0.02));
}

}  // namespace
}  // namespace tracefab::test
