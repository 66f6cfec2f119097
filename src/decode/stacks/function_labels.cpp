#include "decode/stacks/function_labels.hpp"

#include <fmt/core.h>

namespace tracefab::decode {

FunctionLabels::Label FunctionLabels::at(const AddressSpace& space, Address address) {
    const Mapping* mapping = space.mapping_at(address);
    if (mapping == nullptr) {
        return {unknown_};
    }
    const auto [entry, is_new] =
        by_file_and_offset_[mapping->file.get()].try_emplace(mapping->file_offset + (address - mapping->start));
    if (is_new) {
        entry->second = look_up(*mapping, address);
    }
    return entry->second;
}

FunctionLabels::Label FunctionLabels::look_up(const Mapping& mapping, Address address) {
    const bool is_named = symbols_.function_start(mapping, address) != Address{};
    // An offset into a snapshot's dump would mean nothing to addr2line.
    const std::string text = is_named || has_sections(*mapping.file)
                                 ? readable_name(symbols_.function_at({&mapping, 1}, address))
                                 : fmt::format("{:#x}", raw(address));
    return {tree_.name(text + (is_kernel_address(address) ? "_[k]" : "")), is_named ? nullptr : mapping.file.get()};
}

}  // namespace tracefab::decode
