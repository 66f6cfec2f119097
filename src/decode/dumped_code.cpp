#include "decode/dumped_code.hpp"

#include <algorithm>

namespace tracefab::decode {

DumpedCode::DumpedCode(std::span<const Dump> dumps) : views_{{MemorySpace::Any, view_of(dumps, MemorySpace::Any)}} {
    if (std::ranges::any_of(dumps, [](const Dump& dump) { return dump.space != MemorySpace::Any; })) {
        for (unsigned state = 1; state < raw(MemorySpace::Any); state <<= 1U) {
            const auto space = static_cast<MemorySpace>(state);
            views_[space] = view_of(dumps, space);
        }
    }
}

DumpedCode::View DumpedCode::view_of(std::span<const Dump> dumps, MemorySpace space) {
    View view;
    for (const Dump& dump : dumps) {
        if (share_a_state(dump.space, space)) {
            view.shared.map(dump.mapping);
            view.own[dump.cpu].map(dump.mapping);
        }
    }
    std::erase_if(view.own, [&view](const auto& core) {
        return std::ranges::all_of(core.second.mappings(), [&](const Mapping& mapping) {
            const ByteView shared = view.shared.bytes_at(mapping.start);
            return shared.data() == core.second.bytes_at(mapping.start).data() && shared.size() >= mapping.size;
        });
    });
    return view;
}

Code DumpedCode::code_of(const CpuState& state) const {
    const View& view = views_.at(views_.contains(state.space) ? state.space : MemorySpace::Any);
    const auto own = view.own.find(state.cpu);
    return own != view.own.end() ? Code{&own->second, &view.shared} : Code{&view.shared};
}

}  // namespace tracefab::decode
