// Compares derived stacks with the real registers and stack, instruction by instruction.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "src/workload/capture/captured.hpp"
#include "src/workload/stacks/gdb_stub.hpp"
#include "src/workload/stacks/stacked.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

/// From each ABI's specification, with gdb's register numbers.
struct WitnessedAbi {
    std::string program;
    std::size_t pc;
    std::size_t stack_pointer;
    std::size_t frame_pointer;
    std::size_t link;
    std::uint64_t record_below_pointer;
};

const WitnessedAbi witnessed_aarch64{"frames", 32, 31, 29, 30, 0};
const WitnessedAbi witnessed_rv64{"rv64/frames", 32, 2, 8, 1, 16};

class RealProgram {
public:
    RealProgram(const WitnessedAbi& abi, const std::vector<std::string>& command, Address start)
        : abi_(abi), stub_(command) {
        stub_.step();
        stack_top_ = stub_.register_value(abi.stack_pointer);
        stub_.run_to(start);
    }

    void step() { stub_.step(); }
    Address pc() const { return Address{stub_.register_value(abi_.pc)}; }
    Address link() const { return Address{stub_.register_value(abi_.link)}; }

    std::vector<Address> frames() {
        std::vector<Address> found;
        for (std::uint64_t frame = stub_.register_value(abi_.frame_pointer), below = 0;
             is_on_stack(frame) && frame > below;) {
            below = frame;
            const std::uint64_t record = frame - abi_.record_below_pointer;
            const std::uint64_t upper = stub_.word_at(record + 8);
            const bool is_leaf_record = found.empty() && abi_.record_below_pointer != 0 && is_on_stack(upper);
            frame = is_leaf_record ? upper : stub_.word_at(record);
            found.push_back(is_leaf_record ? link() : Address{upper});
        }
        return found;
    }

private:
    bool is_on_stack(std::uint64_t word) const { return word % 8 == 0 && stack_top_ - word < mebibyte; }

    const WitnessedAbi& abi_;
    GdbStub stub_;
    std::uint64_t stack_top_ = 0;
};

struct WitnessedPoint {
    std::string function;
    StackView derived;
    Address link;
    std::vector<Address> frames;
};

std::string in_hex(const std::vector<Address>& addresses) {
    std::string text;
    for (const Address address : addresses) {
        text += fmt::format(" {:x}", raw(address));
    }
    return text;
}

std::string described(const WitnessedPoint& point) {
    const StackView& derived = point.derived;
    return fmt::format("{} at {:x}: link {:x}, frames{}{}, callers{}; really link {:x}, frames{}", point.function,
                       raw(derived.pc), raw(derived.link), in_hex(derived.frames), derived.is_cut_short ? " ..." : "",
                       in_hex(derived.callers), raw(point.link), in_hex(point.frames));
}

/// The program is not PIE, and QEMU maps all else far above it.
bool is_in_library(Address address) {
    return address > Address{gibibyte};
}

/// From main's first instruction to its return.
std::vector<WitnessedPoint> witness(const WitnessedAbi& abi, const std::string& scene) {
    const std::vector<std::string> command{workload(abi.program), scene};
    Stacked run(command);
    const Replayed replayed = replay_all(run.path());
    const std::vector<Address>& addresses = replayed.addresses;
    const auto main = std::find_if(addresses.begin(), addresses.end(), [&](Address address) {
        return !is_in_library(address) && run.function_at(address) == "main";
    });
    REQUIRE(main != addresses.end());

    RealProgram real(abi, command, *main);
    const Address end = real.link();
    std::vector<WitnessedPoint> points;
    std::size_t slips = 0;
    for (std::size_t retired = main - addresses.begin(); real.pc() != end && slips < replayed.traps.size();
         real.step()) {
        // At a trap, QEMU may step twice, or stop at an instruction that does not retire.
        if (real.pc() != addresses.at(retired)) {
            ++slips;
            if (real.pc() != addresses.at(retired + 1)) {
                continue;
            }
            ++retired;
        }
        const StackView& derived = run.at({0, retired++, Stacked::past_traps});
        if (derived.pc != real.pc()) {
            FAIL("the PC differs after " << retired << " instructions");
        }
        points.push_back({run.function_at(derived.pc), derived, real.link(), real.frames()});
    }
    REQUIRE(real.pc() == end);
    return points;
}

bool begins_with(const std::vector<Address>& whole, const std::vector<Address>& part) {
    return std::mismatch(part.begin(), part.end(), whole.begin(), whole.end()).first == part.end();
}

bool is_true_as_far_as_it_goes(const WitnessedPoint& point) {
    const StackView& derived = point.derived;
    return (derived.link == Address{} || derived.link == point.link) &&
           (derived.is_cut_short ? begins_with(point.frames, derived.frames) : derived.frames == point.frames);
}

bool is_whole(const WitnessedPoint& point) {
    return point.derived.link == point.link && point.derived.frames == point.frames;
}

/// In code with frame pointers, the true callers are the real chain, after one more if there is no record.
bool has_real_callers(const WitnessedPoint& point) {
    std::vector<Address> real = point.frames;
    if (!point.derived.has_own_frame) {
        real.insert(real.begin(), point.derived.callers.front());
    }
    return begins_with(point.derived.callers, real);
}

using PointTest = bool (*)(const WitnessedPoint&);

/// Shows the first few that fail.
void check_each(const std::vector<WitnessedPoint>& points, PointTest passes) {
    std::string text;
    for (const WitnessedPoint& point : points) {
        text += passes(point) || text.size() > 3000 ? "" : described(point) + "\n";
    }
    INFO(text);
    CHECK(text.empty());
}

std::vector<WitnessedPoint> outside_libraries(std::vector<WitnessedPoint> points) {
    std::erase_if(points, [](const WitnessedPoint& point) { return is_in_library(point.derived.pc); });
    return points;
}

std::set<std::string> functions_where(const std::vector<WitnessedPoint>& points, bool has_own_frame) {
    std::set<std::string> functions;
    for (const WitnessedPoint& point : points) {
        if (point.derived.has_own_frame == has_own_frame) {
            functions.insert(point.function);
        }
    }
    return functions;
}

TEST_CASE("derived frames are those in QEMU's registers and stack, at every instruction") {
    const WitnessedAbi* abi = GENERATE(&witnessed_aarch64, &witnessed_rv64);
    CAPTURE(abi->program);
    const std::vector<WitnessedPoint> points = witness(*abi, "plain");
    check_each(points, is_true_as_far_as_it_goes);

    // What is left untold: AArch64's link register after longjmp, and RV64's records that are linked while half made.
    std::vector<WitnessedPoint> own = outside_libraries(points);
    CHECK(std::erase_if(own, std::not_fn(is_whole)) <= 4);
    CHECK(own.size() > 500);
    check_each(own, has_real_callers);

    const std::set<std::string> framed = functions_where(own, true);
    const std::set<std::string> unframed = functions_where(own, false);
    CHECK(framed == std::set<std::string>{"main", "by_table", "early_out", "tail_caller", "leaf", "large_frame",
                                          "sized_at_run_time", "takes_ten", "overaligned", "recurse", "saves_floats",
                                          "jumps_back", "dive"});
    CHECK(std::includes(unframed.begin(), unframed.end(), framed.begin(), framed.end()));
    CHECK(unframed.contains("frameless_leaf"));
}

TEST_CASE("derived frames are QEMU's in signal handlers, and after them") {
    const WitnessedAbi* abi = GENERATE(&witnessed_aarch64, &witnessed_rv64);
    CAPTURE(abi->program);
    const std::vector<WitnessedPoint> points = witness(*abi, "signals");
    check_each(points, is_true_as_far_as_it_goes);

    std::vector<WitnessedPoint> own = outside_libraries(points);
    CHECK(std::erase_if(own, std::not_fn(is_whole)) <= 4);
    CHECK(own.size() > 150);
    CHECK(functions_where(own, true).contains("handler"));
}

}  // namespace
}  // namespace tracefab::test
