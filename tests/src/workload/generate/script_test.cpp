#include <algorithm>
#include <bit>
#include <map>

#include "src/config/refusal.hpp"
#include "src/workload/generate/disassembly.hpp"
#include "src/workload/generate/generated.hpp"
#include "support/catch.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

std::vector<Milestone> exits_of(std::initializer_list<std::uint32_t> ids) {
    std::vector<Milestone> exits;
    for (const std::uint32_t id : ids) {
        exits.push_back({TaskId{id}, Milestone::exit});
    }
    return exits;
}

/// Follows each task through its images, from where its parent started it to its exit.
void check_against_images(const Generated& generated) {
    std::map<TaskId, std::pair<Mapping, Address>> births;
    const Mapping& first = generated.tasks[0].initial_mappings.at(0);
    births[generated.tasks[0].id] = {first, first.start};
    for (const Generated::Task& task : generated.tasks) {
        auto [image, position] = births.at(task.id);
        Disassembly code(image);
        auto from = task.events.begin();
        for (const KernelRequest& request : task.requests) {
            const auto trap = std::find_if(from, task.events.end(),
                                           [](const CpuEvent& event) { return std::holds_alternative<Trap>(event); });
            REQUIRE(std::get<Block>(*from).start == position);
            code.check({from, trap + 1});
            from = trap + 1;
            position = task.isa->resume_address(std::get<Trap>(*trap));
            const std::string& number = code.at(Address{raw(position) - 8}).operands;
            const std::string prefix = task.isa->name == "rv64" ? "a7," : "x8, #";
            REQUIRE(number.starts_with(prefix));
            CHECK(std::stoul(number.substr(prefix.size()), nullptr, 0) == request.system_call);
            CHECK(request.exits == (from == task.events.end()));
            if (request.starts != TaskId{}) {
                REQUIRE(births.emplace(request.starts, std::pair(image, position)).second);
            }
            if (request.exec) {
                image = request.mappings.at(0);
                code = Disassembly(image);
                position = code.symbol("main");
            }
        }
        CHECK(from == task.events.end());
    }
}

TEST_CASE("the shipped script forks, execs and starts threads, all as its images say") {
    const Isa* const isa = isa_named(GENERATE("aarch64", "rv64"));
    const Generated generated(read_file(source_dir() / "traces/fork-exec.json"), {}, isa);
    check_against_images(generated);
    REQUIRE(generated.tasks.size() == 4);
    CHECK_FALSE(generated.cut);

    const KernelRequest& exec = generated.tasks[1].requests.at(0);
    CHECK(exec.exec == "worker");
    CHECK(exec.mappings.at(0).path == "/workload/worker");
    CHECK(exec.mappings.at(0).start == Address{0x400000 + 64 * mebibyte});
    CHECK(generated.tasks[1].name == "main");
    CHECK(generated.tasks[1].thread_of == TaskId{});
    const Generated::Task& thread = generated.tasks[3];
    CHECK(thread.id == TaskId{1003});
    CHECK(thread.name == "worker");
    CHECK(thread.isa == isa);
    CHECK(thread.parent == TaskId{1001});
    CHECK(thread.thread_of == TaskId{1001});
    CHECK(thread.initial_mappings.empty());
    CHECK(thread.requests.size() == 3 + 1);
}

TEST_CASE("each step makes Linux's system call, with its request") {
    const Generated generated(script_of(R"({"pin": [3, 1, 3]}, {"print": "hello\n"}, {"sleep": "1.5 ms"},
        {"repeat": 0, "steps": [{"print": "never"}]}, {"fork": []}, {"wait": 1}, {"exec": "other"})",
                                        R"("other": {"base": "0x400000", "steps": []})"));
    check_against_images(generated);
    const std::vector<KernelRequest>& requests = generated.tasks[0].requests;
    std::vector<std::uint32_t> numbers(requests.size());
    std::transform(requests.begin(), requests.end(), numbers.begin(),
                   [](const KernelRequest& request) { return request.system_call; });
    REQUIRE(numbers == std::vector<std::uint32_t>{122, 64, 101, 220, 260, 221, 94});
    CHECK(requests[0].affinity == std::vector{CpuId{1}, CpuId{3}});
    CHECK(requests[1].printed == 6);
    CHECK(requests[2].sleep == microseconds(1500));
    CHECK(requests[5].mappings.at(0).start == generated.tasks[0].initial_mappings.at(0).start);
}

TEST_CASE("a script that names its instruction set keeps it") {
    const std::string script = R"({"format": 1, "isa": "rv64", "programs": {"main": []}})";
    CHECK(Generated(script, {}, isa_named("aarch64")).tasks[0].isa->name == "rv64");
}

TEST_CASE("RV64 code is half compressed, and calls through a register what is too far for JAL") {
    std::string steps = R"({"print": ""})";
    for (int length = 20000; length < 20009; ++length) {
        steps += R"(, {"branch_density": 0.01, "indirect_share": 0, "compute": )" + std::to_string(length) + "}";
    }
    const Generated generated(script_of(steps), {}, isa_named("rv64"));
    check_against_images(generated);
    const std::vector<CpuEvent>& events = generated.tasks[0].events;
    CHECK(std::any_of(events.begin(), events.end(), [](const CpuEvent& event) {
        return std::holds_alternative<Block>(event) && std::get<Block>(event).branch == BranchKind::IndirectCall;
    }));

    const Generated::Task usual = Generated(script_of(R"({"compute": 5000})"), {}, isa_named("rv64")).tasks[0];
    double shorts = 0;
    for (const CpuEvent& event : std::span(usual.events).first(usual.events.size() - 1)) {
        shorts += std::popcount(std::get<Block>(event).short_mask);
    }
    CHECK(shorts / 5000 == Approx(0.5).margin(0.1));
}

TEST_CASE("the order of a script's programs means nothing") {
    const Generated one(script_of(R"({"exec": "b"})", R"("a": [], "b": [])"));
    CHECK(one.bytes == Generated(R"({"format": 1, "programs": {"b": [], "a": [], "main": [{"exec": "b"}]}})").bytes);
}

TEST_CASE("waits take the oldest children, and one with no child to come awaits task zero") {
    const Generated generated(script_of(R"({"repeat": 2, "steps": [{"fork": []}, {"thread": []}]},
        {"wait": 1}, {"wait": "all"}, {"wait": "all"}, {"fork": []}, {"wait": 3})"));
    const std::vector<KernelRequest>& requests = generated.tasks[0].requests;
    const Milestone never{TaskId{0}};
    CHECK(requests.at(4).awaits == exits_of({1001}));
    CHECK(requests.at(5).awaits == exits_of({1002, 1003, 1004}));
    CHECK(requests.at(6).awaits == std::vector{never});
    CHECK(requests.at(8).awaits == std::vector{exits_of({1005})[0], never});
}

TEST_CASE("an exec or an exit waits for threads, and children outlive an exec") {
    const Generated generated(script_of(R"({"thread": [{"thread": []}, {"fork": []}]}, {"fork": []}, {"exec": "next"})",
                                        R"("next": [{"wait": "all"}])"));
    check_against_images(generated);
    CHECK(generated.tasks[0].requests.at(2).awaits == exits_of({1001}));
    CHECK(generated.tasks[0].requests.at(3).awaits == exits_of({1002}));
    CHECK(generated.tasks[1].requests.back().awaits == exits_of({1003}));
    CHECK(generated.tasks.at(3).thread_of == TaskId{1000});
    CHECK(generated.tasks.at(4).thread_of == TaskId{});
}

TEST_CASE("ten thousand tasks are numbered in order, parents first") {
    const Generated generated(script_of(R"({"repeat": 100, "steps": [{"fork": [
        {"repeat": 99, "steps": [{"thread": [{"compute": 50}]}]}]}]}, {"wait": "all"})"));
    REQUIRE(generated.tasks.size() == 10001);
    for (std::uint32_t index = 1; index <= 10000; ++index) {
        REQUIRE(raw(generated.tasks[index].id) == 1000 + index);
        REQUIRE(raw(generated.tasks[index].parent) == (index <= 100 ? 1000 : 1001 + (index - 101) / 99));
    }
}

TEST_CASE("a limit cuts the recording at exactly that many instructions") {
    const std::string script =
        script_of(R"({"repeat": 2, "steps": [{"fork": [{"compute": 9}, {"exec": "other"}]}]}, {"wait": "all"})",
                  R"("other": [])");
    const auto total = [](const Generated& generated) {
        std::uint64_t instructions = 0;
        for (const Generated::Task& task : generated.tasks) {
            instructions += task.instructions;
        }
        return instructions;
    };
    const std::uint64_t whole = total(Generated(script));
    for (std::uint64_t limit = 1; limit <= whole + 1; ++limit) {
        const Generated generated(script, limit);
        CHECK(total(generated) == std::min(limit, whole));
        CHECK(generated.cut == (limit < whole));
    }
    CHECK(total(Generated(script_of(R"({"repeat": 1000000000000000000, "steps": []})"), 1000)) == 1000);
}

TEST_CASE("a bad or endless script is refused at its place") {
    const auto [steps, message] = GENERATE(table<std::string, std::string>({
        {R"({"seed": 1, "compte": 5})", R"(:1:49: unknown step "compte"; did you mean "compute"?)"},
        {R"({})", "this step is empty"},
        {R"({"compute": 5, "print": ""})", "a step of its own"},
        {R"({"compute": 5, "sed": 1})", R"(did you mean "seed"?)"},
        {R"({"compute": 0})", "give at least 1"},
        {R"({"compute": 5, "branch_density": 20})", "from 0.01 to 1"},
        {R"({"compute": 5, "indirect_share": "nan"})", "from 0 to 0.9"},
        {R"({"compute": 5, "call_depth": 65})", "give at most 64"},
        {R"({"compute": 5, "function": "a\u0000b"})", "cannot be a name"},
        {R"({"compute": 5, "function": ""})", "cannot be a name"},
        {R"({"pin": []})", "at least one CPU"},
        {R"({"pin": [4096]})", "give at most 4095"},
        {R"({"wait": "any"})", R"(give "all" or a number)"},
        {R"({"sleep": "1000001 s"})", "too long"},
        {R"({"exec": "othre"})", R"(did you mean "other"?)"},
        {R"({"exec": "other"}, {"print": ""})", "would never run"},
        {R"({"thread": [{"exec": "other"}]})", "cannot exec"},
        {R"({"repeat": 2, "steps": [{"exec": "other"}]})", "cannot exec"},
        {R"({"fork": [{"exec": "other"}]})", R"(program "main" leads to an exec of itself)"},
        {R"({"repeat": 500, "steps": [{"repeat": 500, "steps": [{"fork": []}]}]})", "more than 200000 tasks"},
        {R"({"repeat": 1000000000000000000, "steps": []})", "ten billion instructions"},
    }));
    const std::string script = script_of(steps, R"("other": [{"exec": "main"}])");
    CHECK_THAT(refusal_of([&] { return Generated(script); }),
               Catch::Contains("script.json:1:") && Catch::Contains(message));
}

TEST_CASE("a bad program is refused") {
    const auto refusal = [](const std::string& script) { return refusal_of([&] { return Generated(script); }); };
    CHECK_THAT(refusal(R"({"format": 1, "programs": {}})"), Catch::Contains(R"("main"; add one)"));
    CHECK_THAT(refusal(script_of("", R"("..": [])")), Catch::Contains("cannot be a name"));
    CHECK_THAT(refusal(script_of("", R"("a": {"base": "0x400004", "steps": []})")), Catch::Contains("cannot lie at"));

    std::string steps = R"({"print": ""})";
    for (int length = 200000; length < 200050; ++length) {
        steps += R"(, {"branch_density": 0.01, "call_depth": 64, "compute": )" + std::to_string(length) + "}";
    }
    CHECK_THAT(refusal(script_of(steps)), Catch::Contains("more than 64 MiB of code"));
}

TEST_CASE("a script is told from a recording by its content, and then by its name") {
    const ScratchDir scratch;
    const auto is_script = [&](const std::string& name, const std::string& content) {
        write_file(scratch / name, content);
        return is_workload_script(scratch / name);
    };
    CHECK(is_script("a", "\xEF\xBB\xBF\r\n{"));
    CHECK(is_script("a", "// A comment\n{"));
    CHECK(is_script("a.json", ""));
    CHECK_FALSE(is_script("a.json", read_file(source_dir() / "traces/sleep.tfr")));
    CHECK_FALSE(is_script("a.tfr", ""));
    CHECK_FALSE(is_workload_script(scratch.path()));
}

}  // namespace
}  // namespace tracefab::test
