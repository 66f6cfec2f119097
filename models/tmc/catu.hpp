#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "tracefab/base/bus/axi.hpp"
#include "tracefab/base/component.hpp"
#include "tracefab/base/parameters.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/tmc/catu_registers.hpp"
#include "tracefab/tmc/catu_walk.hpp"

namespace tracefab {

struct CatuParams {
    std::uint32_t address_width = 48;

    static ParameterTable<CatuParams> table();
};

/// Translates the addresses of an ETR's bursts through tables in memory. Each channel takes one cycle to pass it.
///
/// It holds three translations: the page being written, the next one, which it fetches ahead, and the page being read.
class Catu final : public Component, private AxiAssurance {
public:
    Catu(const sc_core::sc_module_name& name, const CatuParams& params, ClockDomain& clock);

    AxiTarget in{"in", *this, [this](Address address, std::span<std::uint8_t> bytes) { return peek(address, bytes); }};
    AxiInitiator out{"out", *this};

    RegisterFile* registers() override { return &registers_; }
    void list_counters(std::vector<Counter>& counters) const override;
    void list_waits(std::vector<Wait>& waits) const override;

private:
    struct Translation {
        std::uint64_t page = 0;
        CatuEntry entry;
    };
    using Slot = std::optional<Translation>;

    struct Lookup {
        std::uint64_t page = 0;
        Slot* slot = nullptr;
        bool requested = false;
    };

    /// A burst that has passed its address and is not yet answered.
    struct Open {
        enum class Kind : std::uint8_t { Passed, Refused, TableRead };

        Kind kind = Kind::Passed;
        std::uint32_t beats_left = 0;
    };

    void add_registers();
    void follow_enable();
    void on_reset(Loss cause) override;
    Address address_in(const Register& low, const Register& high, std::uint64_t alignment) const;
    bool is_ready() const { return !enabled_ && writes_.empty() && reads_.empty(); }

    Cycle tick(Cycle cycle) override;
    // The steps of a tick. Each returns whether it did anything.
    bool pass_address(AxiChannel channel, Slot& slot, std::deque<Open>& open);
    bool pass_write_data();
    bool pass_write_response();
    bool pass_read_data();
    bool read_table();

    /// Where an address goes; nothing while its page is being looked up.
    std::optional<CatuEntry> translate(Address address, Slot& slot);
    void take_table_word(const AxiTransfer& reply);
    void refuse(Address address);
    bool peek(Address address, std::span<std::uint8_t> bytes) const;
    bool accepts(Address address, std::uint64_t bytes) const override;

    /// What is left of an address on its output.
    Address narrowed(Address address) const { return Address{raw(address) % (1ULL << params_.address_width)}; }

    /// Why the oldest read, or write, cannot be answered.
    std::optional<Cause> read_cause() const;
    std::optional<Cause> write_cause() const;

    CatuParams params_;
    RegisterFile registers_{*this};
    bool enabled_ = false;
    bool translating_ = false;
    std::uint32_t errors_seen_ = 0;  ///< As STATUS shows them.
    Address input_base_{};

    CatuWalk walk_;
    std::optional<Lookup> lookup_;
    Slot write_page_;
    Slot next_write_page_;
    Slot read_page_;
    bool write_misses_ = false;  ///< The oldest write address waits for a lookup.

    std::deque<Open> writes_;
    std::deque<Open> reads_;

    std::uint64_t table_reads_ = 0;
    std::uint64_t refused_ = 0;
};

}  // namespace tracefab
