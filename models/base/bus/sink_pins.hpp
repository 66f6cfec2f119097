#pragma once

#include <functional>
#include <optional>

#include "tracefab/base/bus/triggers.hpp"
#include "tracefab/base/registers/register_file.hpp"

namespace tracefab {

namespace integration {

inline constexpr Field acquisition_complete{0};
inline constexpr Field buffer_full{1};
inline constexpr Field trigger_in{0};
inline constexpr Field flush_in{1};

// clang-format off
inline constexpr Register itmiscop0{.name = "ITMISCOP0", .offset = 0xEE0, .access = Access::WriteOnly, .meaning = "Integration: drives ACQCOMP and FULL"};
inline constexpr Register ittrflin{.name = "ITTRFLIN", .offset = 0xEE8, .access = Access::ReadOnly, .meaning = "Integration: senses TRIGIN and FLUSHIN"};
// clang-format on

}  // namespace integration

/// The pins between a sink and a CTI, with their integration registers. Make it in the sink's constructor.
class SinkPins {
    TriggerInterface interface_;

public:
    SinkPins(Clocked& owner, RegisterFile& registers);

    TriggerInput trigger{"trigin", interface_};
    TriggerInput flush{"flushin", interface_};
    /// Only a sink with a buffer has these.
    std::optional<TriggerOutput> full;
    std::optional<TriggerOutput> complete;

    void add_outputs(std::function<bool()> is_full, std::function<bool()> is_complete);

    /// While it is false, the owner's tick need call none of the rest.
    bool in_use() const { return interface_.in_use; }
    /// In integration mode, an edge is only there to be sensed.
    bool take_trigger() { return trigger.take_rise() && is_functional(); }
    bool take_flush() { return flush.take_rise() && is_functional(); }
    void publish();

private:
    bool is_functional() const;

    RegisterFile& registers_;
};

}  // namespace tracefab
