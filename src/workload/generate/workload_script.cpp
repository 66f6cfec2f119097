#include "workload/generate/workload_script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "config/json_syntax.hpp"
#include "config/object_reader.hpp"
#include "config/quantities.hpp"
#include "files/elf/elf.hpp"
#include "files/recording/layout.hpp"
#include "files/recording/recording.hpp"

namespace tracefab::workload {
namespace {

constexpr std::uint64_t script_format = 1;
constexpr std::size_t most_programs = 256;
constexpr std::size_t longest_name = 200;
constexpr Address first_program_base{0x400000};
constexpr std::uint64_t lowest_program_base = 0x10000;
constexpr std::uint64_t highest_program_base = (1ULL << 48U) - most_code_bytes;

/// What a list of steps belongs to.
enum class StepOwner : std::uint8_t { Process, Thread, Loop };

std::uint64_t count_between(const Json& value, std::string_view key, std::uint64_t least,
                            std::uint64_t most = UINT64_MAX) {
    const std::uint64_t count = parse_count(value);
    if (count < least) {
        throw value.error(fmt::format("{} is too small for {}; give at least {}", count, in_quotes(key), least));
    }
    if (count > most) {
        throw value.error(fmt::format("{} is too large for {}; give at most {}", count, in_quotes(key), most));
    }
    return count;
}

void read_fraction(const ObjectReader& step, std::string_view key, double least, double most, double& fraction) {
    const Json* value = step.find(key);
    if (value == nullptr) {
        return;
    }
    const std::string& text = value->scalar();
    const std::optional<double> percent = real_number<double>(text, "%");
    const std::optional<double> number = percent ? *percent / 100 : real_number<double>(text);
    if (!number || *number < least || *number > most) {
        throw value->error(
            fmt::format("{} cannot be {}; give a number from {} to {}", in_quotes(key), in_quotes(text), least, most));
    }
    fraction = *number;
}

/// It becomes a symbol or a file's name.
const std::string& checked_name(const std::string& name, const Place& place) {
    if (name.size() > longest_name || name.find('/') != std::string::npos ||
        !recording::is_safe_image_path("/" + name)) {
        throw place.error(fmt::format("{} cannot be a name; use 1 to {} bytes, with no slash or control character",
                                      in_quotes(name), longest_name));
    }
    return name;
}

Compute read_compute(const ObjectReader& step) {
    Compute compute;
    ComputeShape& shape = compute.shape;
    shape.instructions = count_between(step.get("compute"), "compute", 1);
    if (const Json* function = step.find("function")) {
        shape.function = checked_name(function->string(), function->place());
    }
    read_fraction(step, "branch_density", ComputeShape::least_density, 1, shape.branch_density);
    read_fraction(step, "indirect_share", 0, ComputeShape::most_indirect_share, shape.indirect_share);
    if (const Json* depth = step.find("call_depth")) {
        shape.call_depth = count_between(*depth, "call_depth", 0, ComputeShape::most_depth);
    }
    if (const Json* seed = step.find("seed")) {
        compute.seed = parse_count(*seed);
    }
    if (step.find("ipc") != nullptr) {
        double ipc = 0;
        read_fraction(step, "ipc", 0.01, 16, ipc);
        compute.ipc = Thousandths{static_cast<std::uint64_t>(std::lround(ipc * 1000))};
    }
    return compute;
}

Sleep read_sleep(const Json& value) {
    const Time length = parse_time(value);
    if (length > KernelRequest::longest_sleep) {
        throw value.error("the sleep is too long; give at most a million seconds");
    }
    return {length};
}

/// With a count, it is a loop around one write.
decltype(Step::action) read_message(const Json& step) {
    const ObjectReader keys(step, {"message", "channel", "guaranteed", "count", "every"});
    StmWrite write{.text = keys.get("message").string()};
    if (write.text.empty() || write.text.size() > StmWrite::longest) {
        throw keys.get("message").error(fmt::format("a message has from 1 to {} bytes", StmWrite::longest));
    }
    if (const Json* channel = keys.find("channel")) {
        write.channel = static_cast<std::uint16_t>(count_between(*channel, "channel", 0, UINT16_MAX));
    }
    write.is_guaranteed = keys.find("guaranteed") != nullptr && parse_switch(keys.get("guaranteed"));
    write.period = keys.find("every") != nullptr ? read_sleep(keys.get("every")).length : Time{};
    if (const Json* count = keys.find("count")) {
        return Repeat{parse_count(*count), {{write, step.place()}}};
    }
    return write;
}

/// Calls `visit` with each step that has an Action, however deep it lies.
template <class Action, class Visit>
void visit_all(const Steps& steps, const Visit& visit) {
    for (const Step& step : steps) {
        if (const auto* action = std::get_if<Action>(&step.action)) {
            visit(*action);
        } else if (const auto* start = std::get_if<Start>(&step.action)) {
            visit_all<Action>(start->steps, visit);
        } else if (const auto* repeat = std::get_if<Repeat>(&step.action)) {
            visit_all<Action>(repeat->steps, visit);
        }
    }
}

Pin read_pin(const Json& value) {
    std::set<CpuId> cpus;
    for (const Json& cpu : value.elements()) {
        cpus.insert(static_cast<CpuId>(count_between(cpu, "pin", 0, recording::most_cpus - 1)));
    }
    if (cpus.empty()) {
        throw value.error("the task would have nowhere to run; list at least one CPU");
    }
    return {{cpus.begin(), cpus.end()}};
}

Wait read_wait(const Json& value) {
    const std::string& text = value.scalar();
    if (lower_case(text) == "all") {
        return {};
    }
    if (text.find_first_of("0123456789") == std::string::npos) {
        throw value.error(fmt::format(R"(cannot wait for {}; give "all" or a number of children)", in_quotes(text)));
    }
    return {count_between(value, "wait", 1)};
}

/// The key that says what the step does.
std::string_view verb_of(const Json& step) {
    const Names verbs{"compute", "print", "message", "sleep", "pin", "fork", "thread", "wait", "repeat", "exec"};
    const JsonMember* verb = nullptr;
    for (const JsonMember& member : step.members()) {
        if (std::find(verbs.begin(), verbs.end(), member.key) == verbs.end()) {
            continue;
        }
        if (verb != nullptr) {
            throw member.place.error(fmt::format("this step is already a {}; give {} a step of its own",
                                                 in_quotes(verb->key), in_quotes(member.key)));
        }
        verb = &member;
    }
    if (verb != nullptr) {
        return verb->key;
    }
    if (step.members().empty()) {
        throw step.error(R"(this step is empty; write one such as {"compute": 1000})");
    }
    const auto misspelt = std::find_if(step.members().begin(), step.members().end(),
                                       [&](const JsonMember& member) { return nearest_name(member.key, verbs); });
    const JsonMember& culprit = misspelt != step.members().end() ? *misspelt : step.members().front();
    throw culprit.place.error(unknown_name("step", culprit.key, verbs));
}

Steps read_steps(const Json& list, StepOwner owner, const Names& programs);

decltype(Step::action) read_action(const Json& step, StepOwner owner, const Names& programs) {
    const std::string_view verb = verb_of(step);
    if (verb == "compute") {
        return read_compute(
            {step, {verb, "function", "branch_density", "indirect_share", "call_depth", "seed", "ipc"}});
    }
    if (verb == "repeat") {
        const ObjectReader repeat(step, {verb, "steps"});
        return Repeat{parse_count(repeat.get(verb)), read_steps(repeat.get("steps"), StepOwner::Loop, programs)};
    }
    if (verb == "message") {
        return read_message(step);
    }
    const ObjectReader reader(step, {verb});
    const Json& value = reader.get(verb);
    if (verb == "print") {
        return Print{static_cast<std::uint32_t>(value.string().size())};
    }
    if (verb == "sleep") {
        return read_sleep(value);
    }
    if (verb == "pin") {
        return read_pin(value);
    }
    if (verb == "wait") {
        return read_wait(value);
    }
    if (verb == "exec") {
        if (owner != StepOwner::Process) {
            throw step.error(R"(a thread or a repeat cannot exec; put the "exec" in a "fork")");
        }
        return Exec{require_known("program", value.string(), programs, value.place())};
    }
    const bool thread = verb == "thread";
    return Start{thread, read_steps(value, thread ? StepOwner::Thread : StepOwner::Process, programs)};
}

Steps read_steps(const Json& list, StepOwner owner, const Names& programs) {
    Steps steps;
    for (const Json& element : list.elements()) {
        if (!steps.empty() && std::holds_alternative<Exec>(steps.back().action)) {
            throw element.error(R"(this step would never run, since an "exec" does not return; move or remove it)");
        }
        Step step{read_action(element, owner, programs), element.place()};
        const auto* repeat = std::get_if<Repeat>(&step.action);
        if (repeat == nullptr || repeat->count > 0) {
            steps.push_back(std::move(step));
        }
    }
    return steps;
}

Address read_base(const Json& value) {
    const std::uint64_t base = parse_count(value);
    if (base % ElfFile::page_size != 0 || base < lowest_program_base || base > highest_program_base) {
        throw value.error(fmt::format("a program cannot lie at {:#x}; give a multiple of {:#x} from {:#x} to {:#x}",
                                      base, ElfFile::page_size, lowest_program_base, highest_program_base));
    }
    return Address{base};
}

Program read_program(const JsonMember& member, Address base, const Names& programs) {
    const Json* steps = &member.value;
    if (member.value.kind() == Json::Kind::Object) {
        const ObjectReader program(member.value, {"base", "steps"});
        steps = &program.get("steps");
        if (const Json* asked = program.find("base")) {
            base = read_base(*asked);
        }
    }
    return {checked_name(member.key, member.place), base, read_steps(*steps, StepOwner::Process, programs)};
}

const Isa* read_isa(const Json* value, const Isa& default_isa) {
    const Names names = names_of(known_isas(), &Isa::name);
    return value == nullptr ? &default_isa : known_isas()[parse_choice(*value, names, "instruction set")];
}

}  // namespace

bool Script::has_messages() const {
    bool has_any = false;
    for (const Program& program : programs) {
        visit_all<StmWrite>(program.steps, [&](const StmWrite& /*write*/) { has_any = true; });
    }
    return has_any;
}

std::optional<Thousandths> Script::highest_ipc() const {
    std::optional<Thousandths> highest;
    for (const Program& program : programs) {
        visit_all<Compute>(program.steps, [&](const Compute& compute) { highest = std::max(highest, compute.ipc); });
    }
    return highest;
}

Script read_script(const std::filesystem::path& path, const Isa& default_isa) {
    const Json root = read_json(path);
    check_format(root, script_format);
    const ObjectReader file(root, {"format", "description", "isa", "programs"});
    const Json& programs = file.get("programs");
    if (programs.find("main") == nullptr) {
        throw programs.error(R"(the first task runs the program "main"; add one)");
    }
    if (programs.members().size() > most_programs) {
        throw programs.error(fmt::format("there are too many programs; keep to {}", most_programs));
    }
    Names names = names_of(programs.members(), &JsonMember::key);
    // Addresses follow this order, and the order of an object's keys should mean nothing.
    std::sort(names.begin(), names.end());
    std::stable_partition(names.begin(), names.end(), [](std::string_view name) { return name == "main"; });

    Script script{.isa = read_isa(file.find("isa"), default_isa), .programs = std::vector<Program>(names.size())};
    for (const JsonMember& member : programs.members()) {
        const std::size_t number = std::ranges::find(names, member.key) - names.begin();
        script.programs[number] = read_program(member, first_program_base + number * most_code_bytes, names);
    }
    return script;
}

}  // namespace tracefab::workload
