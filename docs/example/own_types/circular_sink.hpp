// What the two sinks share: a circular buffer of frames, which is flushed when capture stops.
#pragma once

#include <algorithm>

#include "tracefab/base/bus/frame_packer.hpp"
#include "tracefab/base/management.hpp"
#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/simulator.hpp"

namespace own {

using namespace tracefab;

namespace sink {

inline constexpr Field capture{0};
inline constexpr Field stopped{0};
inline constexpr Field wrapped{1};

// clang-format off
inline constexpr Register control{.name = "CONTROL", .offset = 0x00, .writable = capture.mask(), .meaning = "Starts capture afresh, or flushes and stops it", .dumped = true};
inline constexpr Register status{.name = "STATUS", .offset = 0x04, .access = Access::ReadOnly, .meaning = "Whether it has stopped, and wrapped", .dumped = true};
inline constexpr Register head{.name = "HEAD", .offset = 0x08, .access = Access::ReadOnly, .meaning = "Offset of the next frame to be stored"};
// clang-format on

}  // namespace sink

class CircularSink : public Component {
public:
    AtbInput in{"in", *this};

    RegisterFile* registers() override { return &registers_; }
    std::string_view state_name() const override { return is_stopped() ? "stopped" : "running"; }
    std::optional<BufferFill> fill() const override { return BufferFill{has_wrapped_ ? size() : head_, size()}; }
    void list_held(std::vector<ByteRange>& held) const override { packer_.list_held(held); }
    void list_counters(std::vector<Counter>& counters) const override {
        counters.push_back({"wraps", wraps_, "Times that the buffer wrapped"});
    }
    void list_waits(std::vector<Wait>& waits) const override { add_wait(waits, stopping(), in.open_flush()); }

protected:
    CircularSink(const sc_core::sc_module_name& name, ClockDomain& clock) : Component(name, clock) {
        registers_.add(sink::control).on_write([this](std::uint32_t word) { set_capture(sink::capture.is_set(word)); });
        registers_.add(sink::status).value([this] {
            return sink::stopped.when(is_stopped()) | sink::wrapped.when(has_wrapped_);
        });
        registers_.add(sink::head).value([this] { return head_; });
        management::add_all(registers_, {.devtype = management::buffer_sink_type});
    }

    virtual std::uint64_t size() const = 0;
    virtual bool can_store() const { return true; }
    virtual void store(std::uint32_t offset, const Frame& frame, const FrameNames& names, Loss overwritten) = 0;
    /// Does one edge's work on the frames that were given to store(). Returns whether it needs the next edge.
    virtual bool advance_stores() { return false; }
    virtual bool is_storing() const { return false; }

    bool is_stopped() const { return state_ == State::Stopped; }
    bool has_waiting_frame() const { return packer_.has_frame(); }
    Duty stopping() const { return {this, "stop"}; }

    RegisterFile registers_{*this};

private:
    enum class State : std::uint8_t { Stopped, Running, AskedToStop, Flushing, Draining };

    Cycle tick(Cycle cycle) final {
        accept_beat();
        if (packer_.has_frame() && can_store()) {
            store_frame();
        }
        const bool stores_need_tick = advance_stores();
        advance_stop();
        const bool has_work = stores_need_tick || (packer_.has_frame() ? can_store() : !in.empty());
        return has_work ? cycle + one_cycle : asleep;
    }

    void accept_beat() {
        const Beat* beat = in.front();
        if (beat == nullptr || packer_.has_frame()) {
            return;
        }
        if (state_ == State::Stopped || state_ == State::Draining) {
            lose(beat->names, Loss::SinkStopped);
        } else if (!is_source_id(beat->id)) {
            lose(beat->names, Loss::Filtered);
        } else {
            packer_.push(*beat);
        }
        in.pop();
    }

    void store_frame() {
        FrameNames names;
        const Frame frame = packer_.pop(names);
        store(head_, frame, names, has_wrapped_ ? Loss::Wrap : Loss::Unread);
        head_ += frame_size;
        if (head_ >= size()) {
            head_ = 0;
            has_wrapped_ = true;
            ++wraps_;
        }
    }

    void advance_stop() {
        if (state_ == State::AskedToStop) {
            in.request_flush();
            state_ = State::Flushing;
        }
        if (state_ == State::Flushing && in.flushed()) {
            packer_.stop();
            state_ = State::Draining;
        }
        if (state_ == State::Draining && !packer_.has_frame() && !is_storing()) {
            state_ = State::Stopped;
        }
    }

    void set_capture(bool is_on) {
        if (is_on && state_ != State::Running) {
            lose_all(packer_.restart(/*formatted=*/true), Loss::DisabledEarly);
            head_ = 0;
            has_wrapped_ = false;
            state_ = State::Running;
        } else if (!is_on && state_ == State::Running) {
            state_ = State::AskedToStop;
        }
    }

    FramePacker packer_;
    State state_ = State::Stopped;
    std::uint32_t head_ = 0;
    bool has_wrapped_ = false;
    std::uint64_t wraps_ = 0;
};

class CircularSinkDriver : public os::Sink {
public:
    using Sink::Sink;

protected:
    struct Contents {
        BufferPart frames;  ///< Oldest first.
        bool has_wrapped = false;
    };

    /// These two expect the device to be unlocked.
    void stop(Processor& cpu) const {
        write(cpu, sink::control, 0);
        wait_for(cpu, {.name = "stop", .where = sink::status, .bit = sink::stopped, .complaint = "the sink to stop"});
    }
    Contents contents_of(Processor& cpu, const Buffer& buffer) const {
        const bool has_wrapped = sink::wrapped.is_set(read(cpu, sink::status));
        const std::uint64_t head = read(cpu, sink::head);
        return {has_wrapped ? BufferPart{buffer, head, buffer.size} : BufferPart{buffer, 0, head}, has_wrapped};
    }
};

}  // namespace own
