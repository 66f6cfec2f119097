#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "support/catch.hpp"
#include "tracefab/tpiu/tpiu.hpp"

namespace tracefab::test {

using Bytes = std::vector<std::uint8_t>;

inline constexpr TraceId port_id{0x10};
inline constexpr std::uint32_t normal_mode = tpiu::enable_formatting.mask();
inline constexpr std::uint32_t continuous_mode = mask_of(tpiu::enable_formatting, tpiu::enable_continuous);

inline auto port_paces() {
    return Catch::Generators::values<SchedulerParams>({{Pace::Lockstep, 1}, {Pace::RunAhead}});
}

/// A source and a TPIU on 1 GHz, and by default a port on 100 MHz.
struct TpiuBench : Bench {
    explicit TpiuBench(const TpiuParams& params = {}, const SchedulerParams& pace = {Pace::RunAhead},
                       Time port_period = nanoseconds(10))
        : Bench(pace), port_clock(scheduler, port_period), unit("tpiu", params, clock, port_clock) {
        source.out.bind(unit.in);
        source.attach(ledger);
        unit.attach(ledger);
        unit.on_pins = [this](std::span<const std::uint8_t> bytes) {
            pins.insert(pins.end(), bytes.begin(), bytes.end());
            if (bytes.size() == frame_size) {
                frame_ends.push_back(port_clock.cycle());
            }
        };
        unlock(*unit.registers());
    }

    std::uint32_t read(const Register& which) { return read_register(*unit.registers(), which); }
    void write(const Register& which, std::uint32_t value) { write_register(*unit.registers(), which, value); }
    void program(unsigned width, std::uint32_t control) {
        write(tpiu::cpsr, tpiu::port_size(width));
        write(tpiu::ffcr, control);
    }
    bool stopped() { return tpiu::formatter_stopped.is_set(read(tpiu::ffsr)); }

    /// Stops it as Linux does.
    void flush_and_stop() {
        write(tpiu::ffcr, 0x1000);
        write(tpiu::ffcr, 0x1040);
        const Time limit = scheduler.now() + milliseconds(1);
        while ((tpiu::flush_manually.is_set(read(tpiu::ffcr)) || !stopped()) && scheduler.now() < limit) {
            run_for(nanoseconds(100));
        }
        REQUIRE(scheduler.now() < limit);
    }

    /// The data of the captured frames, in order.
    std::vector<UnpackedFrame::Byte> unpacked() const {
        std::vector<UnpackedFrame::Byte> all;
        Deformatter deformatter;
        for (std::span<const std::uint8_t> rest = pins; !rest.empty();) {
            // A frame never starts with 0xFF, which would be ID 0x7F.
            if (rest[0] == 0xFF) {
                rest = rest.subspan(rest[1] == 0xFF ? full_sync.size() : half_sync.size());
            } else {
                const UnpackedFrame frame = deformatter.unpack(rest.first<frame_size>());
                all.insert(all.end(), frame.begin(), frame.end());
                rest = rest.subspan(frame_size);
            }
        }
        return all;
    }
    Bytes trace_of(TraceId id) const {
        Bytes bytes;
        for (const UnpackedFrame::Byte& byte : unpacked()) {
            if (byte.id == id) {
                bytes.push_back(byte.value);
            }
        }
        return bytes;
    }

    Ledger ledger;
    ClockDomain port_clock;
    ScriptedSource source{"source", clock};
    Tpiu unit;
    Bytes pins;
    std::vector<Cycle> frame_ends;  ///< The port edge that carried each frame's last bit.
};

}  // namespace tracefab::test
