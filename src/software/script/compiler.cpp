#include "software/script/compiler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "platform/description/core_units.hpp"
#include "software/script/step_reader.hpp"

namespace tracefab::script {
namespace {

constexpr std::size_t most_written_steps = 200'000;
constexpr std::size_t deepest_nesting = 32;
constexpr std::size_t most_dump_files = 100;

struct Verb {
    std::string_view name;
    Step::Action (StepReader::*read)() const = nullptr;  ///< Null for those that hold other steps.
};

constexpr std::array<Verb, 18> verbs{{{"write", &StepReader::write},
                                      {"modify", &StepReader::modify},
                                      {"read", &StepReader::read},
                                      {"expect", &StepReader::expect},
                                      {"poll", &StepReader::poll},
                                      {"delay", &StepReader::delay},
                                      {"barrier", &StepReader::barrier},
                                      {"switch", &StepReader::power_switch},
                                      {"signal", &StepReader::signal},
                                      {"wait", &StepReader::wait},
                                      {"fill", &StepReader::fill},
                                      {"run", &StepReader::run},
                                      {"dump", &StepReader::dump},
                                      {"message", &StepReader::message},
                                      {"loop"},
                                      {"if"},
                                      {"interrupts_off"},
                                      {"call"}}};

const Verb& verb_of(const Json& step) {
    const Verb* found = nullptr;
    for (const JsonMember& member : step.members()) {
        if (const Verb* verb = std::ranges::find(verbs, member.key, &Verb::name); verb != verbs.end()) {
            if (found != nullptr) {
                throw member.place.error(
                    fmt::format("this step is already a {}; give each step its own {{ }}", found->name));
            }
            found = verb;
        }
    }
    if (found != nullptr) {
        return *found;
    }
    if (step.members().empty()) {
        throw step.error("this step is empty; remove it");
    }
    const JsonMember& first = step.members().front();
    throw first.place.error(unknown_name("step", first.key, list_of(verbs, &Verb::name)));
}

const ComponentDescription& cpu_named(const JsonMember& member, const PlatformDescription& platform) {
    Names known;
    for (const ComponentDescription* cpu : platform.with_role(Role::Cpu)) {
        if (lower_case(member.key) == lower_case(cpu->name) || member.key == std::to_string(raw(*cpu->cpu))) {
            return *cpu;
        }
        known.push_back(cpu->name);
    }
    throw member.place.error(unknown_name("CPU", member.key, known));
}

class Compiler {
public:
    Compiler(const Source& source, const AddressMap& map) : source_(source), map_(map) {}

    Program compile() {
        program_.max_steps = source_.max_steps;
        for (const JsonMember& member : source_.cpus) {
            add_cpu(member);
        }
        std::ranges::sort(program_.cpus, {}, &CpuProgram::cpu);
        for (const auto& [name, place] : awaited_) {
            if (!signalled_.contains(name)) {
                throw place.error(
                    "no step gives this: " + unknown_name("signal", name, Names(signalled_.begin(), signalled_.end())) +
                    R"( (to let time pass, use "delay"))");
            }
        }
        return std::move(program_);
    }

private:
    /// What surrounds a step.
    struct Setting {
        Scope* scope;
        Scope* outermost;
        std::optional<Place> call;
        std::size_t depth = 0;
        bool interrupts_off = false;
    };

    void add_cpu(const JsonMember& member) {
        const CpuId id = *cpu_named(member, map_.description()).cpu;
        if (std::ranges::count(program_.cpus, id, &CpuProgram::cpu) != 0) {
            throw member.place.error("this CPU already has steps; give them in one list");
        }
        const auto built_in = [&member](std::string text) {
            return Json(Json::Kind::String, std::move(text), member.place);
        };
        std::map<std::string, Json> constants = source_.constants;
        constants.emplace("memory", built_in(hex_text(raw(map_.memory_base()))));
        constants.emplace("cpu", built_in(std::to_string(raw(id))));
        if (const ComponentDescription* source = map_.description().source_of(id)) {
            constants.emplace("own_etm", built_in(source->name));
            if (const ComponentDescription* sink = core_sink_of(map_.description(), *source)) {
                constants.emplace("own_trbe", built_in(sink->name));
            }
        }
        Scope scope;
        for (const auto& [name, value] : constants) {
            scope.bind(name, {&value, &scope});
        }
        Steps steps = read_steps(member.value, {&scope, &scope});
        program_.cpus.push_back({id, std::move(steps), scope.variable_count()});
    }

    Steps read_steps(const Json& list, Setting setting) {
        if (++setting.depth > deepest_nesting) {
            throw list.error(fmt::format("loops and calls nest more than {} deep here; a procedure cannot call itself",
                                         deepest_nesting));
        }
        Steps steps;
        for (const Json& step : list.elements()) {
            if (++written_steps_ > most_written_steps) {
                throw step.error(fmt::format("with its calls written out, the script has more than {} steps; use loops",
                                             most_written_steps));
            }
            try {
                add_step(step, setting, steps);
            } catch (const StepError& error) {
                throw step.error(error.what() + (setting.call ? " (called from " + setting.call->text() + ")" : ""));
            }
        }
        return steps;
    }

    void add_step(const Json& step, const Setting& setting, Steps& steps) {
        const Verb& verb = verb_of(step);
        const Origin origin{step.place(), setting.call};
        if (verb.name == "call") {
            std::ranges::move(read_call(step, setting), std::back_inserter(steps));
        } else if (verb.name == "loop") {
            steps.push_back({origin, read_loop(step, setting)});
        } else if (verb.name == "if") {
            steps.push_back({origin, read_if(step, setting)});
        } else if (verb.name == "interrupts_off") {
            const ObjectReader keys(step, {"interrupts_off", "steps"});
            Setting inside = setting;
            inside.interrupts_off = true;
            const std::string& name = setting.scope->follow(keys.get("interrupts_off")).value->string();
            steps.push_back({origin, WithInterruptsOff{name, read_steps(keys.get("steps"), inside)}});
        } else {
            steps.push_back({origin, (StepReader(step, *setting.scope, map_).*verb.read)()});
            note(steps.back(), setting);
        }
    }

    Loop read_loop(const Json& step, const Setting& setting) {
        const ObjectReader keys(step, {"loop", "counter", "steps"});
        const Json& count = keys.get("loop");
        const std::string& text = setting.scope->follow(count).value->scalar();
        Loop loop;
        if (lower_case(text) == "forever") {
            program_.loops_for_ever = true;
        } else if (text.find_first_of("0123456789$") == std::string::npos) {
            throw count.error(R"(write "forever", or how many times)");
        } else {
            loop.count.emplace(count, *setting.scope);
        }
        if (const Json* counter = keys.find("counter")) {
            loop.counter = setting.scope->declare_variable(*counter);
        }
        loop.steps = read_steps(keys.get("steps"), setting);
        return loop;
    }

    If read_if(const Json& step, const Setting& setting) {
        If choice{StepReader(step, *setting.scope, map_).condition()};
        if (step.find("then") == nullptr && step.find("else") == nullptr) {
            throw step.error(R"(say what depends on this; add "then" or "else", each with a list of steps)");
        }
        for (const auto& [key, steps] : {std::pair{"then", &choice.then}, {"else", &choice.otherwise}}) {
            *steps = step.find(key) != nullptr ? read_steps(*step.find(key), setting) : Steps{};
        }
        return choice;
    }

    const Json& procedure_named(const Json& name) const {
        if (const auto found = source_.procedures.find(name.string()); found != source_.procedures.end()) {
            return found->second;
        }
        const Names known = list_of(source_.procedures, [](const auto& each) { return std::string_view(each.first); });
        throw name.error(unknown_name("procedure", name.string(), known));
    }

    Steps read_call(const Json& step, const Setting& setting) {
        const ObjectReader keys(step, {"call", "with"});
        const Json& procedure = procedure_named(*setting.scope->follow(keys.get("call")).value);
        const Json none = Json::object();
        const Json& parameters = procedure.find("parameters") != nullptr ? *procedure.find("parameters") : none;
        Names names;
        for (const JsonMember& parameter : parameters.members()) {
            names.push_back(checked_name(parameter.key, parameter.place));
        }
        const ObjectReader arguments(keys.find("with") != nullptr ? *keys.find("with") : none, names);
        Scope scope(setting.outermost);
        for (const JsonMember& parameter : parameters.members()) {
            if (const Json* argument = arguments.find(parameter.key)) {
                scope.bind(parameter.key, {argument, setting.scope});
            } else if (parameter.value.kind() != Json::Kind::Null) {
                scope.bind(parameter.key, {&parameter.value, setting.outermost});
            } else {
                throw step.error(
                    fmt::format(R"(the procedure needs {0}; add "with": {{{0}: ...}})", in_quotes(parameter.key)));
            }
        }
        Setting inside = setting;
        inside.scope = &scope;
        inside.call = setting.call.value_or(step.place());
        return read_steps(*procedure.find("steps"), inside);
    }

    /// Keeps what concerns the script as a whole.
    void note(const Step& step, const Setting& setting) {
        if (const auto* signal = std::get_if<Signal>(&step.action)) {
            signalled_.insert(signal->name);
        } else if (const auto* wait = std::get_if<AwaitSignal>(&step.action)) {
            awaited_.emplace(wait->name, step.origin.place);
        } else if (const auto* of_sink = std::get_if<DumpSink>(&step.action)) {
            note_dump(of_sink->file, true);
            const bool is_bare = of_sink->sink->type->takes_messages();
            if (std::exchange(program_.dumps_ram_sinks, is_bare).value_or(is_bare) != is_bare) {
                throw StepError("one snapshot cannot hold both frames and a RAM sink's bare bytes; dump only one kind");
            }
        } else if (std::holds_alternative<Send>(step.action)) {
            program_.sends_messages = true;
        } else if (const auto* of_memory = std::get_if<DumpMemory>(&step.action)) {
            note_dump(of_memory->file, of_memory->is_trace);
        } else if (std::holds_alternative<RunWorkload>(step.action)) {
            if (setting.interrupts_off) {
                throw StepError("the workload cannot run with interrupts off; move this step out");
            }
            program_.first_run = program_.first_run.value_or(step.origin.place);
        }
    }

    void note_dump(const std::string& file, bool is_trace) {
        program_.dump_files.insert(file);
        program_.dumps_trace |= is_trace;
        if (program_.dump_files.size() > most_dump_files) {
            throw StepError(
                fmt::format("a script can write {} files; dumps with one name are joined", most_dump_files));
        }
    }

    const Source& source_;
    const AddressMap& map_;
    Program program_;
    std::size_t written_steps_ = 0;
    std::set<std::string> signalled_;
    std::map<std::string, Place> awaited_;
};

}  // namespace

Program compile(const Source& source, const AddressMap& map) {
    return Compiler(source, map).compile();
}

}  // namespace tracefab::script
