#include "platform/description/components.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "config/name_pattern.hpp"
#include "config/object_reader.hpp"
#include "platform/description/clocks.hpp"
#include "platform/description/histograms.hpp"
#include "platform/description/identifiers.hpp"
#include "platform/description/load.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab {
namespace {

/// Every platform has one of each, under the type's name unless it declares its own.
constexpr std::array supplied_roles{Role::RegisterBus, Role::Memory, Role::Timestamps};

constexpr ParameterInfo affinity_info{.name = "affinity", .unit = Unit::Hex, .max = 0xFFFFFF};

std::uint32_t default_affinity(std::uint32_t cpu) {
    constexpr std::uint32_t cluster_size = 16;  // The most that a GICv3 addresses with Aff0.
    constexpr Field aff0{0, 8};
    constexpr Field aff1{8, 8};
    return aff1.replace(aff0.replace(0, cpu % cluster_size), cpu / cluster_size);
}

const ComponentType& read_type(const Json& object, ComponentTypes types) {
    if (const Json* type = object.find("type")) {
        return types[parse_choice(*type, names_of(types, &ComponentType::name), "type")];
    }
    const Names wanted{"type"};
    for (const JsonMember& member : object.members()) {
        if (nearest_name(member.key, wanted)) {
            throw member.place.error(unknown_name("key", member.key, wanted));
        }
    }
    throw object.error(R"(this component has no "type"; add it)");
}

void read_parameter(const Json& value, ParameterValue& entry, ComponentDescription& component) {
    if (is_histogram(value) && component.type->model.takes_histogram(entry.info->name)) {
        const LatencyHistogram histogram = parse_histogram(component.name, *entry.info, value);
        component.histograms[entry.info->name] = histogram;
        entry.value = mean_of(histogram).count();  // For what draws nothing, such as a debugger's access.
    } else {
        entry.value = parse_value(component.name, *entry.info, value);
    }
}

Names file_keys(const ComponentType& type) {
    Names keys = settable_keys(type);
    keys.insert(keys.end(), {"type", "description", "assumed"});
    return keys;
}

/// One component's object, with the settings that belong to it laid over it.
class ComponentEntry {
public:
    ComponentEntry(const JsonMember& member, ComponentTypes types, std::span<const Setting> settings,
                   NamedValues& values)
        : member_(member), type_(read_type(member.value, types)), file_(member.value, file_keys(type_)) {
        const Names keys = settable_keys(type_);
        const Owner owner = component_owner(member.key, settings);
        for (const Setting* setting : owner.settings) {
            if (!is_pattern(setting->path)) {
                require_known(member.key + " parameter", setting->parameter(), keys, setting->place);
            }
        }
        for (const std::string_view key : keys) {
            if (const NamedValues::Given given = values.take(owner, key, file_.find(key)); given.value != nullptr) {
                given_[key] = given;
            }
        }
    }

    const Json* find(std::string_view key) const {
        return given_.contains(key) ? given_.at(key).value : file_.find(key);
    }
    const Json& get(std::string_view key) const {
        return given_.contains(key) ? *given_.at(key).value : file_.get(key);
    }

    /// Everything but what refers to clocks and to other components.
    ComponentDescription describe() const {
        ComponentDescription component{.name = member_.key, .type = &type_, .place = member_.place};
        if (const Json* description = find("description")) {
            component.description = description->string();
        }
        if (type_.base == Base::Required || (type_.base == Base::Optional && find("base") != nullptr)) {
            component.base = Address{parse_count(get("base"))};
            component.base_place = get("base").place();
        }
        component.parameters = type_.model.defaults();
        for (ParameterValue& entry : component.parameters) {
            if (!is_settable(*entry.info)) {
                entry.value = component.base ? 1 : 0;
            } else if (const Json* value = find(entry.info->name)) {
                read_parameter(*value, entry, component);
            } else if (entry.info->name == "sync_requests") {
                // A period that is given would otherwise do nothing.
                entry.value = find("pscr_reset") != nullptr && component.parameter("pscr_reset") != 0 ? 1 : 0;
            }
        }
        component.gives_width =
            find(type_.inputs.width_parameter) != nullptr || find(type_.outputs.width_parameter) != nullptr;
        component.assumed = assumed_keys();
        return component;
    }

private:
    bool is_set(std::string_view key) const { return given_.contains(key) && given_.at(key).is_set; }

    /// A value that a file gives is known unless the file says otherwise; a default is as its declaration says.
    std::vector<std::string> assumed_keys() const {
        const Names keys = settable_keys(type_);
        Names marked;
        if (const Json* listed = find("assumed")) {
            for (const Json& key : listed->elements()) {
                require_known(member_.key + " parameter", key.string(), keys, key.place());
                marked.emplace_back(key.string());
            }
        }
        for (const ParameterValue& entry : type_.model.defaults()) {
            if (entry.info->basis == Basis::Assumed && find(entry.info->name) == nullptr) {
                marked.push_back(entry.info->name);
            }
        }
        std::vector<std::string> assumed;
        for (const std::string_view key : keys) {
            if (std::count(marked.begin(), marked.end(), key) != 0 && !is_set(key)) {
                assumed.emplace_back(key);
            }
        }
        return assumed;
    }

    const JsonMember& member_;
    const ComponentType& type_;
    ObjectReader file_;
    std::map<std::string_view, NamedValues::Given> given_;
};

std::vector<JsonMember> with_supplied(const Json& object, ComponentTypes types) {
    std::vector<JsonMember> members = object.members();
    if (members.size() > max_components) {
        throw members[max_components].place.error(fmt::format("too many components; the limit is {}", max_components));
    }
    Names declared;
    for (const JsonMember& member : members) {
        check_component_name(member);
        declared.push_back(read_type(member.value, types).name);
    }
    for (const Role role : supplied_roles) {
        const std::string_view type = first_type(types, role).name;
        if (std::count(declared.begin(), declared.end(), type) != 0) {
            continue;
        }
        if (const auto namesake = std::ranges::find(members, type, &JsonMember::key); namesake != members.end()) {
            throw namesake->place.error(
                fmt::format("the name {} is reserved for the component of that type; choose another", in_quotes(type)));
        }
        members.push_back({std::string(type), object.place(), Json::object().add("type", type)});
    }
    return members;
}

/// By name if they are cpu0 to cpuN, so that a tool which sorts the keys changes nothing; else in the file's order.
std::map<std::string, std::uint32_t> number_cpus(const std::vector<JsonMember>& members, ComponentTypes types) {
    std::map<std::string, std::uint32_t> by_order;
    std::map<std::string, std::uint32_t> by_name;
    for (const JsonMember& member : members) {
        if (read_type(member.value, types).role == Role::Cpu) {
            const auto number = static_cast<std::uint32_t>(by_order.size());
            by_order[member.key] = by_name[fmt::format("cpu{}", number)] = number;
        }
    }
    const bool named_by_number =
        std::ranges::all_of(by_name, [&by_order](const auto& entry) { return by_order.contains(entry.first); });
    return named_by_number ? by_name : by_order;
}

void assign_clocks(const ComponentEntry& entry, ComponentDescription& component, PlatformDescription& platform) {
    const bool by_default = component.type->has_default_clock() && entry.find("clock") == nullptr;
    component.clock = resolve_clock(by_default ? Json(default_system_clock) : entry.get("clock"), platform.clocks);
    const Json* second = entry.find(component.type->second_clock);
    component.second_clock = second != nullptr ? resolve_clock(*second, platform.clocks) : component.clock;
}

/// On the slow clock of the other system components, the memory's port would hold back an ETR.
void follow_first_writer(ComponentDescription& memory, const PlatformDescription& platform) {
    for (const bool takes_messages : {false, true}) {
        for (const ComponentDescription& sink : platform.components) {
            if (sink.type->store == Store::Memory && sink.type->takes_messages() == takes_messages) {
                memory.clock = memory.second_clock = sink.clock;
                return;
            }
        }
    }
}

void assign_cpu(const Json& name, ComponentDescription& source, const PlatformDescription& platform) {
    const ComponentDescription* cpu = platform.find(name.string());
    if (cpu == nullptr || cpu->type->role != Role::Cpu) {
        throw name.error(
            unknown_name("CPU", name.string(), names_of(platform.with_role(Role::Cpu), &ComponentDescription::name)));
    }
    if (const auto* other = source.type->role == Role::Source ? platform.source_of(*cpu->cpu) : nullptr) {
        throw name.error(
            fmt::format("{} is already traced by {}; give {} a CPU of its own", cpu->name, other->name, source.name));
    }
    source.cpu = cpu->cpu;
    source.clock = source.second_clock = cpu->clock;
}

void assign_domain(const Json& name, ComponentDescription& part, const PlatformDescription& platform) {
    const ComponentDescription* domain = platform.find(name.string());
    if (domain == nullptr || domain->type->role != Role::PowerDomain) {
        const Names known = names_of(platform.with_role(Role::PowerDomain), &ComponentDescription::name);
        throw name.error(known.empty() ? R"(there is no power domain; add a component of type "power_domain")"
                                       : unknown_name("power domain", name.string(), known));
    }
    part.domain = platform.index_of(*domain);
}

/// A TRBE is of the same core as its ETE.
void follow_source(const ComponentEntry& entry, ComponentDescription& sink, const PlatformDescription& platform) {
    const ComponentDescription* source = platform.source_of(*sink.cpu);
    for (const std::string_view key : {"core", "revision"}) {
        if (source != nullptr && source->type->has_system_registers && entry.find(key) == nullptr) {
            sink.set_parameter(key, source->find_parameter(key).value_or(0));
        }
    }
}

}  // namespace

void read_components(const Json& object, std::span<const Setting> settings, NamedValues& values,
                     PlatformDescription& platform) {
    const std::vector<JsonMember> members = with_supplied(object, platform.types);
    std::vector<ComponentEntry> entries;
    const std::map<std::string, std::uint32_t> cpus = number_cpus(members, platform.types);
    for (const JsonMember& member : members) {
        const ComponentEntry& entry = entries.emplace_back(member, platform.types, settings, values);
        ComponentDescription component = entry.describe();
        const Role role = component.type->role;
        if (const auto* other = component.type->is_unique() ? platform.first(role) : nullptr) {
            throw member.place.error(fmt::format("a platform has one component of type {}, and that is {}; remove one",
                                                 component.type->name, other->name));
        }
        if (role == Role::Cpu) {
            const Json* affinity = entry.find(affinity_info.name);
            component.affinity = affinity != nullptr
                                     ? static_cast<std::uint32_t>(parse_value(member.key, affinity_info, *affinity))
                                     : default_affinity(cpus.at(member.key));
            component.cpu = CpuId{cpus.at(member.key)};
        }
        if (!component.type->belongs_to_cpu()) {
            assign_clocks(entry, component, platform);
        }
        platform.components.push_back(std::move(component));
    }
    for (std::size_t index = 0; index < entries.size(); ++index) {
        ComponentDescription& component = platform.components[index];
        if (component.type->belongs_to_cpu()) {
            assign_cpu(entries[index].get("cpu"), component, platform);
        }
        if (const Json* domain = entries[index].find("domain")) {
            assign_domain(*domain, component, platform);
        }
    }
    for (std::size_t index = 0; index < entries.size(); ++index) {
        ComponentDescription& component = platform.components[index];
        if (component.type->is_core_sink()) {
            follow_source(entries[index], component, platform);
        } else if (component.type->role == Role::Memory && entries[index].find("clock") == nullptr) {
            follow_first_writer(component, platform);
        }
    }
    if (cpus.empty()) {
        throw object.error(R"(there is no CPU; add a component of type "cpu")");
    }
}

Names settable_keys(const ComponentType& type) {
    Names keys{type.belongs_to_cpu() ? "cpu" : "clock"};
    if (!type.second_clock.empty()) {
        keys.push_back(type.second_clock);
    }
    if (type.role == Role::Cpu) {
        keys.push_back(affinity_info.name);
    }
    if (type.may_join_domain()) {
        keys.emplace_back("domain");
    }
    if (type.base != Base::None) {
        keys.emplace_back("base");
    }
    for (const ParameterValue& entry : type.model.defaults()) {
        if (is_settable(*entry.info)) {
            keys.push_back(entry.info->name);
        }
    }
    return keys;
}

bool is_settable(const ParameterInfo& info) {
    return info.name != "programmable";  // A component is programmable if it has a base address.
}

Names component_names(const PlatformDescription& platform) {
    return names_of(platform.components, &ComponentDescription::name);
}

}  // namespace tracefab
