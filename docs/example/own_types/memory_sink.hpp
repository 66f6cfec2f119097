// A sink that writes to a circular buffer in memory, one frame to a burst.
#pragma once

#include <array>

#include "circular_sink.hpp"
#include "tracefab/base/bus/burst_writer.hpp"

namespace own {

namespace sink {

// clang-format off
inline constexpr Register base_low{.name = "BASE_LOW", .offset = 0x20, .meaning = "Address of the buffer"};
inline constexpr Register base_high{.name = "BASE_HIGH", .offset = 0x24, .meaning = "Its upper half"};
inline constexpr Register buffer_size{.name = "BUFFER_SIZE", .offset = 0x28, .meaning = "In bytes"};
// clang-format on

}  // namespace sink

struct MemorySinkParams {
    unsigned outstanding = 8;
    unsigned width = 32;

    static ParameterTable<MemorySinkParams> table() {
        static constexpr std::array entries{
            parameter<MemorySinkParams, &MemorySinkParams::outstanding>(
                {.name = "outstanding", .min = 1, .max = 64, .meaning = "Bursts that may await their response"}),
            parameter<MemorySinkParams, &MemorySinkParams::width>(atb_width("width", "Width of the input")),
        };
        return entries;
    }
};

class MemorySink final : public CircularSink {
public:
    MemorySink(const sc_core::sc_module_name& name, const MemorySinkParams& params, ClockDomain& clock)
        : CircularSink(name, clock), writer_(*this, axi, frame_size, params.outstanding) {
        for (const Register& setting : {sink::base_low, sink::base_high, sink::buffer_size}) {
            registers_.add(setting).programmed_while([this] { return is_stopped(); });
        }
    }

    AxiInitiator axi{"axi", *this};

    void attach(Ledger& ledger) override {
        Component::attach(ledger);
        writer_.follow_names_in(ledger.memory());
    }
    void list_held(std::vector<ByteRange>& held) const override {
        CircularSink::list_held(held);
        writer_.list_held(held);
    }
    void list_waits(std::vector<Wait>& waits) const override {
        CircularSink::list_waits(waits);
        const std::optional<Cause> response = axi.open_request(AxiChannel::WriteResponse);
        add_wait(waits, stopping(), response);
        if (has_waiting_frame() && !can_store()) {
            add_wait(waits, in.taking(), response);
        }
    }

private:
    Address base() const {
        return Address{std::uint64_t{registers_[sink::base_high]} << 32U | registers_[sink::base_low]};
    }
    std::uint64_t size() const override { return registers_[sink::buffer_size]; }
    bool can_store() const override { return writer_.can_start(); }
    void store(std::uint32_t offset, const Frame& frame, const FrameNames& names, Loss overwritten) override {
        writer_.start(base() + offset, frame, overwritten) = names;
    }
    bool advance_stores() override {
        writer_.send();
        if (writer_.has_response()) {
            writer_.take_response();
        }
        return writer_.needs_tick() || !axi.empty(AxiChannel::WriteResponse);
    }
    bool is_storing() const override { return !writer_.idle(); }

    BurstWriter writer_;
};

class MemorySinkDriver final : public CircularSinkDriver {
public:
    using CircularSinkDriver::CircularSinkDriver;

    std::optional<os::SinkLease> lease_for_sysfs(std::optional<std::uint64_t> size) override {
        return allocate_for_sysfs(size.value_or(default_buffer_size));
    }
    std::optional<os::SinkLease> lease_for_perf(std::uint64_t ring_size) override {
        return allocate_for_perf(ring_size, default_buffer_size);
    }

private:
    static constexpr std::uint64_t largest_buffer = 2 * gibibyte;

    const Buffer& buffer() const { return lease().memory.data; }
    std::optional<os::SinkLease> allocate(std::uint64_t size) override {
        return size <= largest_buffer ? Sink::allocate(size) : std::nullopt;
    }

    bool start_capture(Processor& cpu) override {
        unlock(cpu);
        write_pair(cpu, sink::base_low, sink::base_high, raw(buffer().base));
        write(cpu, sink::buffer_size, buffer().size);
        write(cpu, sink::control, sink::capture.mask());
        lock(cpu);
        return true;
    }
    void stop_capture(Processor& cpu) override {
        const Contents contents = stop_and_locate(cpu);
        if (lease().is_sysfs) {
            lease().captured = with_barrier({.frames = contents.frames, .lost = contents.has_wrapped});
        }
    }
    os::Harvest collect(Processor& cpu, const BufferPart& space) override {
        const Contents contents = stop_and_locate(cpu);
        return copy_newest({contents.frames, contents.has_wrapped}, space, round_down(space.size, frame_size));
    }

    Contents stop_and_locate(Processor& cpu) const {
        unlock(cpu);
        stop(cpu);
        Contents contents = contents_of(cpu, buffer());
        lock(cpu);
        return contents;
    }
};

inline constexpr ComponentType memory_sink{.name = "own_memory_sink",
                                           .meaning = "Writes trace to a circular buffer in memory",
                                           .role = Role::Sink,
                                           .model = model<MemorySink, MemorySinkParams>,
                                           .driver = os::driver<MemorySinkDriver>,
                                           .base = Base::Required,
                                           .inputs = atb_in,
                                           .outputs = axi_master,
                                           .store = Store::Memory};

}  // namespace own
