// Call stacks from witnesses that look at no branch: QEMU's registers, and readelf.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tracefab/formats/types.hpp"

namespace tracefab::test {

/// Instructions by "OUTER;INNER".
using FoldedStacks = std::map<std::string, std::uint64_t>;

/// The functions of a program, by `readelf -s`.
class ListedFunctions {
public:
    static constexpr const char* unnamed = "?";

    explicit ListedFunctions(const std::filesystem::path& program);

    /// These two give the same one of a function's names, or `unnamed`.
    std::string at(Address address) const;
    std::string called(const std::string& name) const;
    bool starts_at(Address address) const { return by_start_.contains(address); }

private:
    struct Function {
        std::string name;
        std::uint64_t size = 0;
    };

    std::map<Address, Function> by_start_;
    std::map<std::string, std::string> by_alias_;
};

enum class TailCall : std::uint8_t { RenamesFrame, KeepsName };

/// For a static program with one task. A run of a function is known by the stack pointer and the link register that it
/// began with.
FoldedStacks stacks_by_registers(const std::vector<std::string>& command, TailCall tail_call = TailCall::RenamesFrame);

}  // namespace tracefab::test
