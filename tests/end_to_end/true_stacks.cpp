#include "end_to_end/true_stacks.hpp"

#include <algorithm>
#include <sstream>

#include "support/host.hpp"
#include "support/qemu_log.hpp"

namespace tracefab::test {
namespace {

struct FunctionRun {
    std::string function;
    std::string shown_as;
    StackStep entry;
    Address latest_stack{};
};

class RegisterWitness {
public:
    RegisterWitness(const std::filesystem::path& program, TailCall tail_call)
        : functions_(program), tail_call_(tail_call) {}

    std::string stack_at(const StackStep& step) {
        follow(step, functions_.at(step.pc));
        runs_.back().latest_stack = step.stack;
        std::string stack;
        for (const FunctionRun& run : runs_) {
            stack += (stack.empty() ? "" : ";") + run.shown_as;
        }
        return stack;
    }

private:
    void follow(const StackStep& step, const std::string& function) {
        if (runs_.empty() || functions_.starts_at(step.pc)) {
            enter(step, function);
            return;
        }
        if (step.stack == runs_.back().entry.stack && step.pc == runs_.back().entry.link) {
            runs_.pop_back();
        }
        if (function == runs_.back().function) {
            return;
        }
        const auto resumed = std::find_if(runs_.rbegin(), runs_.rend(), [&](const FunctionRun& run) {
            return run.function == function && run.latest_stack == step.stack;
        });
        if (resumed != runs_.rend()) {
            runs_.erase(resumed.base(), runs_.end());  // After longjmp or sigreturn.
        } else {
            enter(step, function);  // A PLT stub, the signal trampoline, or hand-written code with a second entry.
        }
    }

    void enter(const StackStep& step, const std::string& function) {
        if (runs_.empty() || step.stack != runs_.back().entry.stack || step.link != runs_.back().entry.link) {
            runs_.push_back({function, function, step});
        } else {
            runs_.back() = {function, tail_call_ == TailCall::KeepsName ? runs_.back().shown_as : function, step};
        }
    }

    ListedFunctions functions_;
    TailCall tail_call_;
    std::vector<FunctionRun> runs_;
};

}  // namespace

ListedFunctions::ListedFunctions(const std::filesystem::path& program) {
    // A function without a size reaches to the next one, or to the next section.
    const std::string symbols = "readelf -sW " + quoted_word(program) + " | awk ";
    std::istringstream lines(shell(symbols + R"('$4 ~ /FUNC/ && $7 != "UND" { print $2, $3, $NF }'; )" + symbols +
                                   R"('$4 == "SECTION" { print $2, 0, "?" }')")
                                 .out);
    for (std::string start, size, name; lines >> start >> size >> name;) {
        const Function function{name, std::stoull(size, nullptr, 0)};
        by_alias_[name] = by_start_.try_emplace(Address{std::stoull(start, nullptr, 16)}, function).first->second.name;
    }
}

std::string ListedFunctions::at(Address address) const {
    const auto after = by_start_.upper_bound(address);
    if (after == by_start_.begin()) {
        return unnamed;
    }
    const auto& [start, function] = *std::prev(after);
    return function.size == 0 || address - start < function.size ? function.name : unnamed;
}

std::string ListedFunctions::called(const std::string& name) const {
    const auto found = by_alias_.find(name);
    return found != by_alias_.end() ? found->second : unnamed;
}

FoldedStacks stacks_by_registers(const std::vector<std::string>& command, TailCall tail_call) {
    RegisterWitness witness(command.front(), tail_call);
    FoldedStacks stacks;
    for (const StackStep& step : single_step_stack(command)) {
        ++stacks[witness.stack_at(step)];
    }
    return stacks;
}

}  // namespace tracefab::test
