// A sink with a RAM of its own, which software reads through a register.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "circular_sink.hpp"

namespace own {

namespace sink {

// clang-format off
inline constexpr Register ram_size{.name = "RAM_SIZE", .offset = 0x10, .access = Access::ReadOnly, .meaning = "In bytes"};
inline constexpr Register tail{.name = "TAIL", .offset = 0x14, .meaning = "Offset of the next word to be read"};
inline constexpr Register data{.name = "DATA", .offset = 0x18, .access = Access::ReadOnly, .meaning = "The word at TAIL. A read moves TAIL on"};
// clang-format on

}  // namespace sink

struct RamSinkParams {
    std::uint32_t size = 64 * kibibyte;
    unsigned width = 32;

    static ParameterTable<RamSinkParams> table() {
        static constexpr std::array entries{
            parameter<RamSinkParams, &RamSinkParams::size>({.name = "size",
                                                            .unit = Unit::Size,
                                                            .min = 256,
                                                            .max = mebibyte,
                                                            .power_of_two = true,
                                                            .meaning = "Size of the RAM"}),
            parameter<RamSinkParams, &RamSinkParams::width>(atb_width("width", "Width of the input")),
        };
        return entries;
    }
};

class RamSink final : public CircularSink {
public:
    RamSink(const sc_core::sc_module_name& name, const RamSinkParams& params, ClockDomain& clock)
        : CircularSink(name, clock), ram_(params.size) {
        registers_.add(sink::ram_size, params.size);
        registers_.add(sink::tail);
        registers_.add(sink::data).value([this] { return word_at_tail(); }).after_read([this] { advance_tail(); });
    }

    void attach(Ledger& ledger) override {
        Component::attach(ledger);
        shadow_ = &ledger.ram(name());
    }

private:
    static constexpr std::uint32_t word_size = sizeof(std::uint32_t);

    std::uint64_t size() const override { return ram_.size(); }
    void store(std::uint32_t offset, const Frame& frame, const FrameNames& names, Loss overwritten) override {
        std::ranges::copy(frame, &ram_[offset]);
        shadow_->put(Address{offset}, names, overwritten);
    }

    std::uint64_t tail() const { return align_down(registers_[sink::tail] % size(), word_size); }
    std::uint32_t word_at_tail() const {
        std::uint32_t word = 0;
        std::memcpy(&word, &ram_[tail()], word_size);
        return word;
    }
    void advance_tail() {
        const std::uint64_t next = tail() + word_size;
        if (next % frame_size == 0) {
            shadow_->read_out(Address{tail()});
        }
        registers_[sink::tail] = static_cast<std::uint32_t>(next % size());
    }

    std::vector<std::uint8_t> ram_;
    Shadow* shadow_ = nullptr;
};

class RamSinkDriver final : public CircularSinkDriver {
public:
    using CircularSinkDriver::CircularSinkDriver;

    void probe(Processor& cpu) override { ram_.size = read(cpu, sink::ram_size); }
    std::optional<os::SinkLease> lease_for_sysfs(std::optional<std::uint64_t> /*size*/) override {
        return allocate_for_sysfs(ram_.size);
    }

private:
    bool start_capture(Processor& cpu) override {
        unlock(cpu);
        write(cpu, sink::control, sink::capture.mask());
        lock(cpu);
        return true;
    }
    void stop_capture(Processor& cpu) override {
        if (lease().is_sysfs) {
            lease().captured = collect(cpu, {lease().memory.data, 0, ram_.size});
        } else {
            unlock(cpu);
            stop(cpu);
            lock(cpu);
        }
        // Reading only copies a frame, so the RAM's own copies would count as in flight.
        machine().memory.give_up(name(), {ram_, 0, ram_.size}, Loss::Unread);
    }
    os::Harvest collect(Processor& cpu, const BufferPart& space) override {
        unlock(cpu);
        stop(cpu);
        const Contents contents = contents_of(cpu, ram_);
        const std::uint64_t size = std::min(contents.frames.size, round_down(space.size, frame_size));
        const BufferPart left = contents.frames.part(0, contents.frames.size - size);
        const BufferPart kept = contents.frames.part(left.size, size);
        machine().memory.give_up(name(), left, Loss::RingFull);
        write(cpu, sink::tail, kept.offset % ram_.size);
        const Bytes frames = read_out(cpu, sink::data, kept.size);
        lock(cpu);
        return keep_read_out(frames, space, contents.has_wrapped || left.size != 0);
    }

    Buffer ram_;  ///< Its addresses are offsets in the RAM, as in the model's Shadow.
};

inline constexpr ComponentType ram_sink{.name = "own_ram_sink",
                                        .meaning = "Keeps trace in a circular RAM",
                                        .role = Role::Sink,
                                        .model = model<RamSink, RamSinkParams>,
                                        .driver = os::driver<RamSinkDriver>,
                                        .base = Base::Required,
                                        .inputs = atb_in,
                                        .store = Store::OwnRam};

}  // namespace own
