#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracefab/base/bus/axi.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"

namespace tracefab {

struct SmmuParams {
    std::uint32_t entries = 32;
    std::uint64_t page_size = 4 * kibibyte;
    Time miss_time = nanoseconds(400);

    static ParameterTable<SmmuParams> table();
};

/// The time that an SMMU takes, and nothing else of one: it has no registers, reads no tables and changes no address.
///
/// Each channel takes one cycle to pass it. A burst whose page is not in the cache waits for a walk, and so do those
/// behind it. There is one walk at a time, and its page replaces the one that has gone longest without use.
class Smmu final : public Component, private AxiAssurance {
public:
    Smmu(const sc_core::sc_module_name& name, const SmmuParams& params, ClockDomain& clock);

    AxiInitiator out{"out", *this};
    AxiTarget in{"in", *this,
                 [this](Address address, std::span<std::uint8_t> bytes) { return out.peek(address, bytes); }};

    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    enum class Page : std::uint64_t {};

    /// The writes, or the reads.
    struct Lane {
        AxiChannel address;
        AxiChannel reply;
        bool is_translated = false;  ///< Its oldest address. That holds even if the cache then loses the page.
    };
    struct Walk {
        Lane* lane = nullptr;
        Page page{};
        Cycle ends;
        Time began;
    };

    void on_reset(Loss cause) override;
    bool accepts(Address address, std::uint64_t bytes) const override { return out.is_sure_of(address, bytes); }

    Cycle tick(Cycle cycle) override;
    // The steps of a tick. Each returns whether it did anything.
    bool pass_address(Lane& lane, Cycle cycle);
    bool pass_write_data();
    bool pass_reply(const Lane& lane);

    void look_up(Lane& lane, Page page, Cycle cycle);
    void end_walk_by(Cycle cycle);

    /// Why the lane's oldest address does not pass, and why its oldest burst is not answered.
    std::optional<Cause> address_cause(const Lane& lane) const;
    std::optional<Cause> reply_cause(const Lane& lane) const;

    SmmuParams params_;
    Lane writes_{AxiChannel::WriteAddress, AxiChannel::WriteResponse};
    Lane reads_{AxiChannel::ReadAddress, AxiChannel::ReadData};
    std::uint64_t beats_owed_ = 0;  ///< By the writes whose addresses have passed.
    std::vector<Page> cache_;       ///< The one that was used last is last.
    std::optional<Walk> walk_;

    std::uint64_t hits_ = 0;
    std::uint64_t misses_ = 0;
    Cycle walk_cycles_;
};

}  // namespace tracefab
