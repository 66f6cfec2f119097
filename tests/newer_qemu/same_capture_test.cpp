// A capture does not depend on the QEMU that made it, but for where that loads files. `./dev newer-qemu` runs these.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include "end_to_end/tool.hpp"
#include "src/workload/capture/tree_replay.hpp"
#include "support/catch.hpp"
#include "support/qemu_log.hpp"
#include "tracefab/formats/isa/aarch64.hpp"

namespace tracefab::test {
namespace {

/// Each instruction of each task, as a place in a file.
using Places = std::vector<std::vector<std::pair<std::string, std::uint64_t>>>;

Places places_in(const std::filesystem::path& recording) {
    const ReplayedTree tree = replay_sound_tree(recording);
    std::map<TaskId, std::vector<Mapping>> inherited;
    Places places;
    for (const ReplayedTask& task : tree.tasks) {
        std::vector<Mapping> before_exec = inherited[task.description.parent];
        std::ranges::copy(task.description.initial_mappings, std::back_inserter(before_exec));
        std::vector<Mapping> after_exec;
        bool has_new_program = false;
        for (const KernelRequest& request : task.requests) {
            has_new_program = has_new_program || request.exec;
            std::ranges::copy(request.mappings, std::back_inserter(has_new_program ? after_exec : before_exec));
        }
        inherited[task.description.id] = before_exec;
        auto& own = places.emplace_back();
        for (const Address address : task.addresses) {
            const auto& mappings =
                has_new_program && own.size() >= task.instructions_before_exec ? after_exec : before_exec;
            const auto holder = std::ranges::find_if(
                mappings, [address](const Mapping& one) { return address - one.start < one.size; });
            if (holder == mappings.end()) {
                FAIL(fmt::format("no file holds {:#x}", raw(address)));
            }
            own.emplace_back(holder->path, address - holder->start + holder->file_offset);
        }
    }
    return places;
}

struct Outcome {
    CommandResult result;
    Places places;
    std::string recording;
};

Outcome capture_under(const std::filesystem::path& qemu, const std::string& release, const std::string& arguments) {
    const Workspace work;
    create_symlink(qemu, work / "qemu-aarch64");
    REQUIRE_THAT(work.shell("./qemu-aarch64 -version").out, Catch::Contains(" version " + release));
    Outcome outcome{
        work.shell("PATH=$PWD XDG_CACHE_HOME=$PWD " + tracefab_program() + " capture -o a.tfr " + arguments)};
    if (outcome.result.status == 0) {
        outcome.places = places_in(work / "a.tfr");
        outcome.recording = read_file(work / "a.tfr");
    }
    return outcome;
}

/// The tasks of a tree run side by side on the host, so either may print first.
std::multiset<std::string> lines_in_any_order(const std::string& text) {
    std::multiset<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) {
        lines.insert(line);
    }
    return lines;
}

/// Under QEMU 7.2 and under a later one, which must end alike. The later must give the same bytes twice.
std::pair<Places, Places> places_under_both(const std::string& arguments, std::size_t tasks) {
    const char* const later = std::getenv("TRACEFAB_NEWER_QEMU");
    REQUIRE(later != nullptr);
    const Outcome old = capture_under(qemu_user(aarch64::isa), "7.2", arguments);
    const Outcome recent = capture_under(later, "1", arguments);
    INFO(old.result.err << recent.result.err);
    CHECK(old.result.status == (tasks == 0 ? 2 : 0));
    CHECK(recent.result.status == old.result.status);
    CHECK(lines_in_any_order(recent.result.out) == lines_in_any_order(old.result.out));
    CHECK((capture_under(later, "1", arguments).recording == recent.recording));
    REQUIRE(old.places.size() == tasks);
    REQUIRE(recent.places.size() == tasks);
    return {old.places, recent.places};
}

void check_same(const Places& old, const Places& recent) {
    for (std::size_t task = 0; task < old.size(); ++task) {
        CAPTURE(task);
        CHECK(!old[task].empty());
        CHECK(std::ranges::mismatch(old[task], recent[task]).in1 - old[task].begin() == std::ssize(old[task]));
        CHECK(old[task].size() == recent[task].size());
    }
}

const std::string programs = quoted_word(workload(""));

TEST_CASE("QEMU 7.2 and a later one capture the same instructions of programs, trees and signal handlers") {
    const auto [arguments, tasks] = GENERATE(table<std::string, std::size_t>({
        {programs + "sort 3", 1},
        {programs + "fork", 2},
        {programs + "relay", 1},
        {programs + "relay " + programs + "sort 1", 2},
    }));
    CAPTURE(arguments);
    const auto [old, recent] = places_under_both(arguments, tasks);
    check_same(old, recent);
}

// A later QEMU starts the stack 16 bytes lower, and the path of glibc's memset depends on alignment.
TEST_CASE("under a later QEMU, glibc takes the same course but for a few rounds of its loops") {
    const auto [arguments, tasks] = GENERATE(table<std::string, std::size_t>({
        {programs + "hello", 1},
        {programs + "family exec " + programs + "hello", 2},
        {programs + "family vfork_exec", 2},
        {programs + "mishap handled_signal", 1},
        {programs + "mishap handled_undefined", 1},
        {programs + "mishap data_fault", 1},
        {"--env A=1 --env LD_BIND_NOW=1 --env B=2 " + programs + "family show", 1},
        {programs + "family environment A=1 QEMU_B=2 C=3", 1},
        {"--arch armv8.2 " + programs + "newer child", 2},
        {programs + "newer child_faults", 2},
        {programs + "newer plain", 0},
        {programs + "newer authenticated", 0},
        {programs + "newer vectors", 0},
    }));
    CAPTURE(arguments);
    auto [old, recent] = places_under_both(arguments, tasks);
    for (std::size_t task = 0; task < tasks; ++task) {
        CHECK(old[task].size() == Approx(recent[task].size()).margin(64));
        for (auto* each : {&old[task], &recent[task]}) {
            std::ranges::sort(*each);
            each->erase(std::unique(each->begin(), each->end()), each->end());
        }
    }
    check_same(old, recent);
}

}  // namespace
}  // namespace tracefab::test
