// A source, an ETR and memory: once of our modules, and once of Verilog.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "rtl/twin/link_log.hpp"
#include "tracefab/base/bus/axi.hpp"
#include "tracefab/base/registers/register.hpp"
#include "tracefab/base/time/scheduler.hpp"

namespace tracefab::test {

struct DmaSetup {
    static constexpr Address memory_base{0x8'8000'0000};
    static constexpr std::uint32_t page_size = 4096;
    static constexpr std::uint32_t pages = 12;
    static constexpr std::uint32_t memory_size = pages * page_size;

    enum class Target : std::uint8_t {
        Memory,  ///< Ours, with nothing in between. Only the source, the registers and the contents are compared.
        WatchedMemory,  ///< Ours, and each AXI transfer is compared too.
        SlowMemory,     ///< As that, but it follows `stalls()`.
    };

    /// A bit for each AxiChannel that memory does not serve on an edge.
    std::uint8_t stalls(Cycle cycle) const {
        std::uint8_t bits = 0;
        for (unsigned channel = 0; target == Target::SlowMemory && channel < stall_shares.size(); ++channel) {
            const std::uint64_t stretch = cycle.count() / stall_length * stall_shares.size() + channel;
            Draws draws(Draws(stretch ^ stimulus.seed << 32U).word());
            bits = static_cast<std::uint8_t>(bits | (draws.below(256) < stall_shares[channel] ? 1U << channel : 0));
        }
        return bits;
    }

    Stimulus stimulus;  ///< Only its first source plays.
    std::uint32_t word_size = 8;
    std::uint32_t write_buffer = 32;
    std::uint32_t outstanding_writes = 8;
    Cycle write_latency;
    Cycle read_latency;
    Target target = Target::Memory;
    std::array<std::uint32_t, 5> stall_shares{};  ///< Of 256 stretches.
    std::uint32_t stall_length = 1;
};

/// What software can do between edges.
class Dma {
public:
    virtual ~Dma() = default;

    virtual std::uint32_t read(const Register& which) = 0;
    virtual void write(const Register& which, std::uint32_t value) = 0;
    virtual void read_memory(Address address, std::span<std::uint8_t> bytes) = 0;
    virtual void write_memory(Address address, std::span<const std::uint8_t> bytes) = 0;
    /// Simulates up to and including the edge.
    virtual void run_to(Cycle edge) = 0;
};

inline std::uint64_t digest_of(std::span<const std::uint8_t> bytes) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

/// An address is logged with its burst's size above it, and write data as a digest.
inline void log_transfer(LinkLog& log, AxiChannel channel, Cycle cycle, const AxiTransfer& transfer) {
    std::uint64_t value = 0;
    if (channel == AxiChannel::WriteAddress || channel == AxiChannel::ReadAddress) {
        value = std::uint64_t{transfer.beats} * transfer.beat_size << 48U | raw(transfer.address);
    } else if (channel == AxiChannel::WriteData) {
        value = digest_of(std::span(transfer.data).first(transfer.beat_size)) << 1U | (transfer.last ? 1U : 0U);
    }
    log.add_value(place::axi + raw(channel), cycle, value);
}

/// It replaces SystemC's kernel, so only one may live at a time.
std::unique_ptr<Dma> make_model_dma(const DmaSetup& setup, LinkLog& log, const SchedulerParams& pace);
std::unique_ptr<Dma> make_verilated_dma(const DmaSetup& setup, LinkLog& log);

}  // namespace tracefab::test
