#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

#include "decode/stacks/stack_tree.hpp"
#include "files/elf/address_space.hpp"
#include "files/elf/symbols.hpp"

namespace tracefab::decode {

/// Linux has the upper half of the address space.
constexpr bool is_kernel_address(Address address) {
    return raw(address) > INT64_MAX;
}

/// What a flame graph calls the code at an address.
class FunctionLabels {
public:
    struct Label {
        StackTree::Name name{};
        /// If no symbol covers the address, its file. The name is then of that one address.
        const Bytes* unnamed_in = nullptr;

        /// As far as symbols tell.
        bool is_same_function(const Label& other) const {
            return unnamed_in == other.unnamed_in && (unnamed_in != nullptr || name == other.name);
        }
    };

    explicit FunctionLabels(StackTree& tree) : tree_(tree) {}

    Label at(const AddressSpace& space, Address address);
    Symbols& symbols() { return symbols_; }
    StackTree::Name gap() const { return gap_; }
    StackTree::Name deeper() const { return deeper_; }

private:
    Label look_up(const Mapping& mapping, Address address);

    StackTree& tree_;
    Symbols symbols_;
    StackTree::Name gap_ = tree_.name("[gap]");
    StackTree::Name deeper_ = tree_.name("[deeper]");
    StackTree::Name unknown_ = tree_.name("[unknown]");
    std::map<const Bytes*, std::unordered_map<std::uint64_t, Label>> by_file_and_offset_;
};

}  // namespace tracefab::decode
