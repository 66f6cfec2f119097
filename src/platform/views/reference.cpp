#include "platform/views/reference.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "host/lists.hpp"
#include "platform/description/components.hpp"
#include "text/names.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {
namespace {

std::string markdown_row(const std::vector<std::string>& cells) {
    std::string row = "|";
    for (const std::string& cell : cells) {
        row += " " + replaced(cell, '|', "\\|") + " |";
    }
    return row + "\n";
}

/// Nothing if there are no rows.
std::string markdown_table(const std::vector<std::string>& headings, const std::string& rows) {
    const std::vector<std::string> rules(headings.size(), "---");
    return rows.empty() ? "" : "\n" + markdown_row(headings) + markdown_row(rules) + rows;
}

std::string as_code(std::string_view text) {
    return fmt::format("`{}`", text);
}

std::string range_text(const ParameterInfo& info) {
    if (info.unit == Unit::Switch) {
        return "true, false";
    }
    if (info.unit == Unit::Choice) {
        return fmt::format("{}", fmt::join(info.choices, ", "));
    }
    return format_value(info, info.min) + " to " + format_value(info, info.max) +
           (info.power_of_two ? ", a power of two" : "") +
           (info.multiple_of != 1 ? ", a multiple of " + format_value(info, info.multiple_of) : "");
}

std::string parameters_table(const ParameterValues& defaults) {
    std::string rows;
    for (const ParameterValue& entry : defaults) {
        const ParameterInfo& info = *entry.info;
        if (is_settable(info)) {
            rows +=
                markdown_row({as_code(info.name), format_value(info, entry.value), range_text(info),
                              info.basis == Basis::Documented ? "documented" : "assumed", std::string(info.meaning)});
        }
    }
    return markdown_table({"Parameter", "Default", "Range", "Basis", "Meaning"}, rows);
}

std::string registers_table(const RegisterFile& file) {
    static constexpr std::array accesses{"RW", "RO", "WO"};
    std::vector<Register> registers = list_of(file.declared(), &RegisterFile::Hooks::declaration);
    std::ranges::sort(registers, {}, &Register::offset);
    std::string rows;
    for (const Register& one : registers) {
        const std::string numbers = one.count > 1 ? fmt::format("{}-{}", one.first, one.first + one.count - 1) : "";
        std::vector<std::string> resets;
        for (unsigned index = 0; index < one.count; ++index) {
            resets.push_back(fmt::format("{:#x}", file.peek(one.offset + index * one.bytes)));
        }
        if (std::count(resets.begin(), resets.end(), resets.front()) == std::ssize(resets)) {
            resets.resize(1);
        }
        rows += markdown_row({fmt::format("{:#05x}", one.offset), std::string(one.name) + numbers,
                              accesses.at(raw(one.access)), fmt::format("{}", fmt::join(resets, ", ")),
                              std::string(one.meaning)});
    }
    return markdown_table({"Offset", "Register", "Access", "Reset", "Meaning"}, rows);
}

std::string counters_table(const Component& component) {
    std::string rows;
    for (const Counter& counter : component.counters()) {
        rows += markdown_row({as_code(counter.name), std::string(counter.meaning)});
    }
    return markdown_table({"Counter", "Meaning"}, rows);
}

std::string keys_line(const ComponentType& type) {
    std::vector<std::string> keys{as_code(type.belongs_to_cpu() ? "cpu" : "clock")};
    if (type.has_default_clock()) {
        keys.back() += " (optional)";
    }
    if (type.role == Role::Cpu) {
        keys.emplace_back("`affinity` (optional)");
    }
    if (!type.second_clock.empty()) {
        keys.push_back(as_code(type.second_clock) + " (optional)");
    }
    if (type.may_join_domain()) {
        keys.emplace_back("`domain` (optional)");
    }
    if (type.base != Base::None) {
        keys.emplace_back(type.base == Base::Optional ? "`base` (optional)" : "`base`");
    }
    return fmt::format("Keys: {}.", fmt::join(keys, ", "));
}

std::string ports_line(std::string_view label, const PortGroup& ports) {
    if (ports.name.empty()) {
        return "";
    }
    return ports.is_numbered()
               ? fmt::format(" {0}s: `{1}0`, `{1}1`{2}.", label, ports.name, ports.count == 2 ? "" : " and so on")
               : fmt::format(" {}: `{}`.", label, ports.name);
}

std::string pins_line(std::string_view label, std::span<const std::string_view> pins) {
    return pins.empty() ? "" : fmt::format(" Trigger {}: `{}`.", label, fmt::join(pins, "`, `"));
}

std::string type_section(const ComponentType& type, ClockDomain& clock) {
    const ComponentDescription example{
        .name = fmt::format("example_{}", type.name), .type = &type, .parameters = type.model.defaults()};
    const std::unique_ptr<Component> component = type.model.build(example, clock, clock);
    const RegisterFile* registers = component->registers();
    return fmt::format("\n## {}\n\n{}.\n\n{}{}{}\n{}{}{}", type.name, type.meaning, keys_line(type),
                       ports_line("Input", type.inputs),
                       ports_line("Output", type.outputs) + pins_line("inputs", type.triggers.inputs) +
                           pins_line("outputs", type.triggers.outputs),
                       parameters_table(example.parameters), registers != nullptr ? registers_table(*registers) : "",
                       counters_table(*component));
}

}  // namespace

std::string reference_markdown(Scheduler& scheduler, ComponentTypes types, std::span<const ExtraParameters> extras) {
    std::string text =
        "# Reference: parameters, registers and counters\n\n"
        "This page is generated from the declarations in the source. A *documented* default comes from a manual or\n"
        "from Linux; an *assumed* one does not. Registers and counters are those of a component with default "
        "parameters.\n";
    ClockDomain clock(scheduler, megahertz(100));
    for (const ComponentType& type : types) {
        text += type_section(type, clock);
    }
    for (const ExtraParameters& extra : extras) {
        text += fmt::format("\n## {}\n\n{}.\n{}", extra.owner, extra.meaning, parameters_table(extra.defaults));
    }
    return text;
}

}  // namespace tracefab
