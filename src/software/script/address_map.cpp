#include "software/script/address_map.hpp"

#include <fmt/core.h>

#include <cctype>

#include "config/quantities.hpp"
#include "text/names.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/system/memory.hpp"

namespace tracefab::script {

const ComponentDescription& AddressMap::component(const Json& name, const Scope& scope) const {
    const auto [written, its_scope] = scope.follow(name);
    const std::string& text = written->string();
    if (text.starts_with('$')) {
        its_scope->variable(text.substr(1), written->place());
        throw written->error("a variable cannot name a component; use a constant or a parameter");
    }
    const ComponentDescription* found = description().find(text);
    Names known;
    for (const ComponentDescription& each : description().components) {
        found = found == nullptr && lower_case(each.name) == lower_case(text) ? &each : found;
        if (each.has_registers()) {
            known.push_back(each.name);
        }
    }
    if (found == nullptr) {
        throw written->error(unknown_name("component", text, known));
    }
    if (!found->has_registers()) {
        throw written->error(found->name + " has no registers on this platform; name a component that has a base");
    }
    return *found;
}

const ComponentDescription& AddressMap::stm(const Json* name, const Scope& scope) const {
    const ComponentDescription* found =
        name != nullptr ? &component(*name, scope) : description().first(Role::SystemSource);
    if (found == nullptr || found->type->role != Role::SystemSource) {
        throw StepError(found != nullptr ? found->name + " is not an STM" : "this platform has no STM to write to");
    }
    return *found;
}

Target AddressMap::target(const Json& written, const Scope& scope) const {
    const auto [value, its_scope] = scope.follow(written);
    const std::string& text = value->scalar();
    const std::size_t dot = text.rfind('.');
    if (dot == std::string::npos || value->kind() != Json::Kind::String) {
        if (!text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0) {
            throw value->error("write COMPONENT.REGISTER, such as tmc_etr0.CTL, or COMPONENT.0x20, or an address");
        }
        return {Expression(*value, *its_scope)};
    }
    const auto part = [&place = value->place()](std::string piece) {
        return Json(Json::Kind::String, std::move(piece), place);
    };
    const ComponentDescription& owner = component(part(text.substr(0, dot)), *its_scope);
    const Json name = part(text.substr(dot + 1));
    if (std::isdigit(static_cast<unsigned char>(name.string()[0])) == 0) {
        return register_named(owner, name);
    }
    const std::uint64_t offset = parse_count(name);
    if (offset >= RegisterFile::page_size) {
        throw name.error(fmt::format("offset {:#x} is beyond the registers of {}; use 0 to 0xffc", offset, owner.name));
    }
    if (owner.base) {
        return {Expression(raw(*owner.base + offset))};
    }
    const std::optional<Register> found = registers_of(owner).declaration_at(static_cast<std::uint32_t>(offset));
    if (!found || found->offset != offset) {
        throw name.error(fmt::format("{} has no system register at {:#x}; give one by its name", owner.name, offset));
    }
    return {Expression(raw(page_of(owner) + offset)), found->bytes};
}

Target AddressMap::register_named(const ComponentDescription& owner, const Json& name) const {
    const RegisterFile& file = registers_of(owner);
    const std::string wanted = lower_case(name.string());
    std::vector<std::string> known;
    for (const RegisterFile::Hooks& hooks : file.declared()) {
        const Register& array = hooks.declaration();
        for (unsigned number = array.first; number < array.first + array.count; ++number) {
            const std::uint32_t offset = array[number].offset;
            if (lower_case(known.emplace_back(file.name_of(offset))) == wanted) {
                return {Expression(raw(page_of(owner) + offset)), array.bytes, array.access};
            }
        }
    }
    throw name.error(owner.name + ": " + unknown_name("register", name.string(), Names(known.begin(), known.end())));
}

Location AddressMap::locate(const Target& target, Variables variables) const {
    const Address address{target.address.evaluate(variables)};
    if (raw(address) % target.bytes != 0) {
        throw StepError(
            fmt::format("{:#x} is not a multiple of {}, the size of the access", raw(address), target.bytes));
    }
    for (const ComponentDescription& each : description().components) {
        if (each.has_registers() && address - page_of(each) < RegisterFile::page_size) {
            return {address, target.bytes, &each};
        }
        if (const std::optional<Window> ports = each.window(); ports && ports->contains(address)) {
            return {.address = address, .bytes = target.bytes, .is_port = true};
        }
    }
    if (!is_memory(address, target.bytes)) {
        throw StepError(fmt::format("bus error: {:#x} is neither a register nor memory", raw(address)));
    }
    return {address, target.bytes};
}

Location AddressMap::locate_register(const Target& target, Variables variables) const {
    const Location location = locate(target, variables);
    if (location.component == nullptr) {
        throw StepError(fmt::format("{:#x} is {}, but this step needs a register", raw(location.address),
                                    location.is_port ? "a stimulus port" : "in memory"));
    }
    return location;
}

Address AddressMap::page_of(const ComponentDescription& component) const {
    return component.base.value_or(Address{physical_space_size} +
                                   description().index_of(component) * RegisterFile::page_size);
}

bool AddressMap::is_memory(Address address, std::uint64_t size) const {
    const std::uint64_t all = platform_.memory().params().size;
    return address >= memory_base() && size <= all && address - memory_base() <= all - size;
}

void AddressMap::require_memory(Address address, std::uint64_t size) const {
    if (!is_memory(address, size)) {
        throw StepError(fmt::format("the {} bytes at {:#x} are not all in memory, which is from {:#x} to {:#x}", size,
                                    raw(address), raw(memory_base()),
                                    raw(memory_base() + (platform_.memory().params().size - 1))));
    }
}

Address AddressMap::memory_base() const {
    return platform_.memory().params().base;
}

std::string AddressMap::name_of(const Location& location) const {
    return location.component == nullptr
               ? hex_text(raw(location.address))
               : location.component->name + "." + registers_of(*location.component).name_of(location.offset());
}

const RegisterFile& AddressMap::registers_of(const ComponentDescription& component) const {
    return *platform_.components()[description().index_of(component)]->registers();
}

unsigned width_of(const Json& step, const Scope& scope, unsigned otherwise) {
    const Json* width = step.find("width");
    if (width == nullptr) {
        return otherwise;
    }
    const std::uint64_t bits = parse_count(*scope.follow(*width).value);
    if (bits != 32 && bits != 64) {
        throw width->error("the width is in bits; write 32 or 64");
    }
    return static_cast<unsigned>(bits / 8);
}

}  // namespace tracefab::script
