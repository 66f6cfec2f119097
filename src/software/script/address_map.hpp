// What a script can read and write, by name and by address.
#pragma once

#include <cstdint>
#include <string>

#include "platform/platform.hpp"
#include "software/script/expression.hpp"
#include "tracefab/base/registers/register.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab::script {

/// A register, or a word of memory, as a step names it.
struct Target {
    Expression address;
    unsigned bytes = 4;
    Access access = Access::ReadWrite;  ///< Only one that is given by name has another.
};

/// The same with its address worked out.
struct Location {
    Address address{};
    unsigned bytes = 4;
    const ComponentDescription* component = nullptr;  ///< Null in memory, and at a stimulus port.
    bool is_port = false;

    std::uint32_t offset() const { return raw(address) % RegisterFile::page_size; }
};

class AddressMap {
public:
    explicit AddressMap(const Platform& platform) : platform_(platform) {}

    /// From a name in any letter case, or a $name for one. It must have registers.
    const ComponentDescription& component(const Json& name, const Scope& scope) const;
    /// The STM of that name, or the first if that is null.
    const ComponentDescription& stm(const Json* name, const Scope& scope) const;
    /// From COMPONENT.REGISTER, COMPONENT.OFFSET or an address.
    Target target(const Json& written, const Scope& scope) const;

    /// Throws StepError where nothing would answer.
    Location locate(const Target& target, Variables variables) const;
    /// The same, also in memory.
    Location locate_register(const Target& target, Variables variables) const;
    /// Throws StepError unless all of it is memory.
    void require_memory(Address address, std::uint64_t size) const;
    Address memory_base() const;

    /// Such as "tmc_etr0.STS", or an address.
    std::string name_of(const Location& location) const;
    const RegisterFile& registers_of(const ComponentDescription& component) const;
    const PlatformDescription& description() const { return platform_.description(); }

    /// Its base; or for system registers, a stand-in beyond all physical addresses.
    Address page_of(const ComponentDescription& component) const;

private:
    bool is_memory(Address address, std::uint64_t size) const;
    Target register_named(const ComponentDescription& owner, const Json& name) const;

    const Platform& platform_;
};

/// In bytes, from the "width" in bits that a step may have.
unsigned width_of(const Json& step, const Scope& scope, unsigned otherwise);

}  // namespace tracefab::script
