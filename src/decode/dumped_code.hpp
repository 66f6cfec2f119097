#pragma once

#include <map>
#include <span>

#include "decode/code.hpp"
#include "files/snapshot/snapshot.hpp"

namespace tracefab::decode {

/// The code in a snapshot. A core sees its own dumps, and elsewhere those of the other cores, but only such as lie in
/// the memory space that it runs in.
class DumpedCode {
public:
    explicit DumpedCode(std::span<const Dump> dumps);

    Code code_of(const CpuState& state) const;

private:
    struct View {
        AddressSpace shared;
        std::map<CpuId, AddressSpace> own;  ///< Of the cores whose dumps are hidden by others' in `shared`.
    };

    static View view_of(std::span<const Dump> dumps, MemorySpace space);

    std::map<MemorySpace, View> views_;  ///< For Any, and for each single state if some dump is not in all.
};

}  // namespace tracefab::decode
