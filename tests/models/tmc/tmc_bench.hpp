// What the tests of ETB, ETF and ETR share.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "models/links/link_bench.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/tmc/tmc.hpp"

namespace tracefab::test {

using Bytes = std::vector<std::uint8_t>;

inline constexpr std::uint32_t formatting = mask_of(tmc::enable_formatting, tmc::enable_trigger_insertion);
inline constexpr std::uint32_t at_rest = mask_of(tmc::ready, tmc::formatter_empty);

/// The data bytes in one source's first frames: 15 each, less one for the ID in every eighth.
constexpr std::uint64_t payload_of(std::uint64_t frames) {
    return frames * 15 - divide_up(frames, 8);
}

/// What one source's bytes take once capture has stopped: their frames and a null frame.
constexpr std::uint64_t stored_size(std::uint64_t bytes) {
    std::uint64_t frames = 0;
    while (payload_of(frames) < bytes) {
        ++frames;
    }
    return (frames + 1) * frame_size;
}

inline Bytes deformat(const Bytes& frames, TraceId id = some_id) {
    Bytes bytes;
    Deformatter deformatter;
    for (std::size_t at = 0; at + frame_size <= frames.size(); at += frame_size) {
        for (const UnpackedFrame::Byte& byte : deformatter.unpack(std::span(frames).subspan(at).first<frame_size>())) {
            if (byte.id == id) {
                bytes.push_back(byte.value);
            }
        }
    }
    return bytes;
}

inline Bytes pattern_between(std::uint64_t begin, std::uint64_t end) {
    const Bytes all = pattern_bytes(some_id, end);
    return {all.begin() + static_cast<std::ptrdiff_t>(begin), all.end()};
}

/// A source that feeds a TMC.
template <class Kind, class Params>
struct TmcBench : Bench {
    TmcBench(const SchedulerParams& pace, const Params& params) : Bench(pace), device("tmc", params, clock) {
        source.out.bind(device.in);
        source.attach(ledger);
        device.attach(ledger);
        unlock(*device.registers());
    }

    std::uint32_t read(const Register& which) { return read_register(*device.registers(), which); }
    void write(const Register& which, std::uint32_t value) { write_register(*device.registers(), which, value); }
    void set_control(Field bit) { write(tmc::ffcr, read(tmc::ffcr) | bit.mask()); }

    std::uint32_t debug_read(const Register& which) {
        std::array<std::uint8_t, tmc::word_size> word{};
        tlm::tlm_generic_payload access;
        prepare(access, tlm::TLM_READ_COMMAND, Address{which.offset}, word);
        REQUIRE(device.registers()->socket.get_base_export()->transport_dbg(access) == word.size());
        return std::bit_cast<std::uint32_t>(word);
    }

    void start(tmc::Mode mode = tmc::Mode::Circular, std::uint32_t control = formatting) {
        run_for(one_cycle);
        write(tmc::mode, raw(mode));
        write(tmc::ffcr, control);
        write(tmc::ctl, 1);
    }
    /// Sends beats of four bytes, and lets as many cycles pass and two more.
    void send(unsigned beats) {
        source.queue(some_id, beats);
        run_for(Cycle{beats + 2});
    }
    void request_stop() {
        set_control(tmc::stop_on_flush);
        set_control(tmc::flush_manual);
    }
    /// How many cycles pass until TMCReady is set.
    std::uint64_t wait_until_ready() {
        std::uint64_t cycles = 0;
        for (; !tmc::ready.is_set(read(tmc::sts)) && cycles < 100'000; ++cycles) {
            run_for(one_cycle);
        }
        REQUIRE(tmc::ready.is_set(read(tmc::sts)));
        return cycles;
    }
    std::uint64_t stop() {
        request_stop();
        return wait_until_ready();
    }

    /// Reads RRD until it has nothing to give.
    void pop_words(Bytes& bytes, std::uint64_t most = mebibyte) {
        for (std::uint32_t word = 0; most-- != 0 && (word = read(tmc::rrd)) != tmc::no_data;) {
            const auto parts = std::bit_cast<std::array<std::uint8_t, tmc::word_size>>(word);
            bytes.insert(bytes.end(), parts.begin(), parts.end());
        }
    }
    Bytes read_out(std::uint64_t most_words = mebibyte) {
        Bytes bytes;
        pop_words(bytes, most_words);
        return bytes;
    }

    /// For the destructor of the whole fabric.
    void audit() const { CHECK_NOTHROW(ledger.audit()); }

    Ledger ledger;
    ScriptedSource source{"source", clock};
    Kind device;
};

}  // namespace tracefab::test
