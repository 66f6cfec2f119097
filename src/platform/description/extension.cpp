#include "platform/description/extension.hpp"

#include <algorithm>
#include <functional>

#include "config/quantities.hpp"
#include "host/lists.hpp"
#include "platform/description/values.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

using Combine = std::function<Json(std::string_view key, const Json& inherited, const Json& own)>;

/// The inherited keys in their order, and then the new ones. A null removes its key.
Json overlay(const Json& base, const Json& own, const Combine& combine) {
    Json result(Json::Kind::Object, "", own.place());
    for (const JsonMember& member : base.members()) {
        const Json* change = own.find(member.key);
        if (change == nullptr) {
            result.add(member.key, member.value, member.place);
        } else if (change->kind() != Json::Kind::Null) {
            result.add(member.key, combine(member.key, member.value, *change), member.place);
        }
    }
    for (const JsonMember& member : own.members()) {
        if (base.find(member.key) != nullptr) {
            continue;
        }
        if (member.value.kind() == Json::Kind::Null) {
            throw member.place.error("there is no " + in_quotes(member.key) +
                                     " to remove in the platform that this extends");
        }
        result.add(member.key, member.value, member.place);
    }
    return result;
}

Json take_own(std::string_view /*key*/, const Json& /*inherited*/, const Json& own) {
    return own;
}

/// The object, less those elements of its list `key` that have gone.
Json pruned(const Json& object, std::string_view key, const std::function<bool(const Json&)>& has_gone) {
    const Json* list = object.find(key);
    if (list == nullptr) {
        return object;
    }
    Json kept(Json::Kind::Array, "", list->place());
    for (const Json& element : list->elements()) {
        if (!has_gone(element)) {
            kept.push(element);
        }
    }
    return overlay(object, Json(Json::Kind::Object, "", object.place()).add(key, kept), take_own);
}

Json extend_component(std::string_view /*name*/, const Json& inherited, const Json& own) {
    if (const Json* type = own.find("type"); type != nullptr) {
        return own;
    }
    return overlay(pruned(inherited, "assumed", [&own](const Json& key) { return own.find(key.string()) != nullptr; }),
                   own, take_own);
}

/// An only port may be named or not.
std::string plain_end(const Json& end) {
    const std::string& text = end.string();
    const bool names_only_port = text.ends_with(".out") || text.ends_with(".axi") || text.ends_with(".in");
    return names_only_port ? text.substr(0, text.rfind('.')) : text;
}

/// Inherited wires give way to new ones at their end `side`, and go with a component that is removed.
Json without_replaced_wires(const Json& base, const Json& own, std::string_view key, std::size_t side) {
    const Json* components = own.find("components");
    const auto is_removed = [components](const Json& end) {
        const Json* change =
            components != nullptr ? components->find(end.string().substr(0, end.string().find('.'))) : nullptr;
        return change != nullptr && change->kind() == Json::Kind::Null;
    };
    const auto end_of = [side](const Json& wire) {
        return wire.elements().size() == 2 ? plain_end(wire.elements()[side]) : "";
    };
    const Json* listed = own.find(key);
    const std::vector<Json> added =
        listed != nullptr && listed->kind() != Json::Kind::Null ? listed->elements() : std::vector<Json>{};
    return pruned(base, key, [&](const Json& wire) {
        return std::ranges::any_of(wire.elements(), is_removed) || std::ranges::count(added, end_of(wire), end_of) != 0;
    });
}

Json extend_part(std::string_view key, const Json& inherited, const Json& own) {
    if (key == "values" || key == "clocks" || key == "components") {
        return overlay(inherited, own, key == "components" ? extend_component : take_own);
    }
    if (inherited.kind() != Json::Kind::Array) {
        return own;
    }
    Json both = inherited;
    for (const Json& element : own.elements()) {
        both.push(element);
    }
    return both;
}

const ComponentType* type_of(const Json* component, ComponentTypes types) {
    const Json* type = component != nullptr ? component->find("type") : nullptr;
    return type != nullptr
               ? first_where(types, [type](const auto& each) { return each.name == lower_case(type->string()); })
               : nullptr;
}

/// A source that traces no CPU gives up its input of a funnel to a new link.
Json without_displaced_sources(const Json& base, const Json& own, ComponentTypes types) {
    const Json* components = base.find("components");
    const Json* added = own.find("links");
    if (components == nullptr || added == nullptr || added->kind() != Json::Kind::Array) {
        return base;
    }
    const auto target_of = [](const Json& link) {
        return link.elements().size() == 2 ? plain_end(link.elements()[1]) : "";
    };
    return pruned(base, "links", [&](const Json& link) {
        const ComponentType* type =
            link.elements().size() == 2 ? type_of(components->find(plain_end(link.elements()[0])), types) : nullptr;
        return type != nullptr && type->role == Role::SystemSource &&
               std::ranges::count(added->elements(), target_of(link), target_of) != 0;
    });
}

/// A resizer only adapts the link that it lies on, so an inherited one goes when that link is cut. So does an STM.
Json without_loose_parts(Json whole, const Json& base, ComponentTypes types) {
    const Json* inherited = base.find("components");
    if (inherited == nullptr || whole.find("components") == nullptr || whole.find("links") == nullptr) {
        return whole;
    }
    for (const JsonMember& member : inherited->members()) {
        const auto touches = [&member](const Json& link) {
            return std::ranges::count(link.elements(), member.key, plain_end) != 0;
        };
        const ComponentType* type = type_of(&member.value, types);
        if (type != nullptr && type->fits_links && type == type_of(whole.find("components")->find(member.key), types) &&
            std::ranges::count_if(whole.find("links")->elements(), touches) < (type->inputs.exists() ? 2 : 1)) {
            Json change(Json::Kind::Object, "", whole.place());
            change.add("components",
                       Json(Json::Kind::Object, "", whole.find("components")->place()).add(member.key, Json()));
            whole = overlay(pruned(whole, "links", touches), change, extend_part);
        }
    }
    return whole;
}

/// A core's CTI goes with its CPU. It and a stub also give way to a new component at their address.
Json without_displaced_companions(const Json& base, const Json& own, ComponentTypes types) {
    const Json* inherited = base.find("components");
    const Json* changes = own.find("components");
    if (inherited == nullptr || changes == nullptr || changes->kind() != Json::Kind::Object) {
        return base;
    }
    const auto base_of = [](const Json& component) {
        const Json* address = component.kind() == Json::Kind::Object ? component.find("base") : nullptr;
        const bool is_number = address != nullptr && address->kind() != Json::Kind::Null && !referred_name(*address);
        return is_number ? std::optional(parse_count(*address)) : std::nullopt;
    };
    Json removals(Json::Kind::Object, "", inherited->place());
    for (const JsonMember& member : inherited->members()) {
        const ComponentType* type = type_of(&member.value, types);
        if (type == nullptr || (!type->is_core_cti && type->role != Role::Stub) ||
            changes->find(member.key) != nullptr) {
            continue;
        }
        const Json* cpu = member.value.find("cpu");
        const Json* change_of_cpu = cpu != nullptr ? changes->find(cpu->string()) : nullptr;
        const auto takes_its_place = [&](const JsonMember& other) {
            return base_of(other.value) && base_of(other.value) == base_of(member.value);
        };
        if ((change_of_cpu != nullptr && change_of_cpu->kind() == Json::Kind::Null) ||
            std::ranges::any_of(changes->members(), takes_its_place)) {
            removals.add(member.key, Json());
        }
    }
    return overlay(base, Json(Json::Kind::Object, "", base.place()).add("components", removals), extend_part);
}

/// Whether what is written refers to one of the base's values that the extension gives anew.
bool follows_changed_value(const Json* written, const Json& base, const Json& own) {
    const Json* inherited = base.find("values");
    const Json* changes = own.find("values");
    if (inherited == nullptr || changes == nullptr || changes->kind() == Json::Kind::Null) {
        return false;
    }
    for (std::size_t depth = 0; written != nullptr && depth < max_reference_depth; ++depth) {
        const std::optional<std::string_view> name = referred_name(*written);
        if (name && changes->find(*name) != nullptr) {
            return true;
        }
        written = name ? inherited->find(*name) : nullptr;
    }
    return false;
}

/// What an extension gives is taken as known, also if it does so by way of a value.
Json without_settled_assumptions(const Json& base, const Json& own) {
    const Json* components = base.find("components");
    if (components == nullptr || own.find("values") == nullptr) {
        return base;
    }
    const auto keys_settled_in = [&](const Json* object) {
        return [&base, &own, object](const Json& key) {
            return object != nullptr && follows_changed_value(object->find(key.string()), base, own);
        };
    };
    Json settled(Json::Kind::Object, "", components->place());
    for (const JsonMember& member : components->members()) {
        settled.add(member.key, pruned(member.value, "assumed", keys_settled_in(&member.value)), member.place);
    }
    return overlay(pruned(base, "assumed_clocks", keys_settled_in(base.find("clocks"))),
                   Json(Json::Kind::Object, "", base.place()).add("components", settled), take_own);
}

}  // namespace

Json extend_platform(const Json& base, const Json& own, ComponentTypes types) {
    const Json* clocks = own.find("clocks");
    Json inherited = pruned(without_settled_assumptions(base, own), "assumed_clocks", [clocks](const Json& name) {
        return clocks != nullptr && clocks->find(name.string()) != nullptr;
    });
    inherited = pruned(inherited, "gated_clocks", [clocks](const Json& name) {
        const Json* change = clocks != nullptr ? clocks->find(name.string()) : nullptr;
        return change != nullptr && change->kind() == Json::Kind::Null;
    });
    inherited = without_displaced_companions(inherited, own, types);
    // An output has one link, and an input has one trigger.
    inherited = without_replaced_wires(without_replaced_wires(inherited, own, "links", 0), own, "triggers", 1);
    return without_loose_parts(overlay(without_displaced_sources(inherited, own, types), own, extend_part), base,
                               types);
}

}  // namespace tracefab
