// Trees of tasks, some with programs at one address or with code that is in no file.
#include <fmt/core.h>

#include "config/json_writer.hpp"
#include "random/random_run.hpp"
#include "support/host.hpp"
#include "support/image_holes.hpp"
#include "workload/generate/generate.hpp"

namespace tracefab::test {
namespace {

Json step(const std::string& kind, Json value) {
    return Json::object().add(kind, std::move(value));
}

Json compute(Choices& choices) {
    Json work = step("compute", 100 + choices.below(choices.one_in(3) ? 12'000 : 2000));
    work.add("branch_density", Json(Json::Kind::Number, choices.pick({"0.05", "0.2", "0.6"})));
    work.add("indirect_share", Json(Json::Kind::Number, choices.pick({"0", "0.1", "0.7"})));
    if (choices.one_in(5)) {
        work.add("ipc", Json(Json::Kind::Number, choices.pick({"0.05", "0.7", "3.3", "16"})));
    }
    return work.add("call_depth", choices.below(4));
}

Json simple_step(Choices& choices) {
    switch (choices.below(4)) {
        case 0: return step("sleep", fmt::format("{} us", 1 + choices.below(40)));
        case 1: return step("print", "some text");
        case 2:
            return step("pin",
                        choices.one_in(3) ? Json::array().push(0).push(1) : Json::array().push(choices.below(2)));
        default: return compute(choices);
    }
}

Json steps(Choices& choices, unsigned depth,
           bool may_exec) {  // NOLINT(misc-no-recursion): as deep as the tree of tasks
    Json list = Json::array().push(compute(choices));
    bool has_children = false;
    for (unsigned left = 1 + choices.below(4); left != 0; --left) {
        if (depth == 0 || !choices.one_in(3)) {
            list.push(simple_step(choices));
        } else {
            const bool is_thread = choices.one_in(3);
            list.push(step(is_thread ? "thread" : "fork", steps(choices, depth - 1, !is_thread)));
            has_children = true;
        }
    }
    if (has_children && !choices.one_in(4)) {
        list.push(step("wait", "all")).push(compute(choices));
    }
    return may_exec && choices.one_in(3) ? list.push(step("exec", "other")) : list;
}

}  // namespace

void draw_workload(Choices& choices, const Board& board, const std::filesystem::path& folder) {
    Json programs = Json::object();
    const unsigned depth = choices.below(3);
    programs.add("main", steps(choices, depth, choices.one_in(3)));
    Json other = Json::object().add("steps", steps(choices, 0, false));
    programs.add("other", choices.one_in(5) ? other.add("base", "0x400000") : other);
    write_file(
        folder / "workload.json",
        json_text(
            Json::object().add("format", 1).add("isa", board.is_riscv ? "rv64" : "aarch64").add("programs", programs)));
    const bool has_hole = choices.one_in(8);
    generate_recording(folder / "workload.json", folder / (has_hole ? "whole.tfr" : "workload.tfr"), std::nullopt);
    if (has_hole) {
        const std::uint64_t offset = 4ULL * choices.below(1500);
        copy_with_hole(folder / "whole.tfr", folder / "workload.tfr", offset, 4ULL * (1 + choices.below(400)));
    }
}

}  // namespace tracefab::test
