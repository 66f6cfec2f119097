#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/records/records.hpp"
#include "software/guest/verdict/chronicle.hpp"
#include "software/guest/verdict/frame_journal.hpp"
#include "software/guest/verdict/open_frame.hpp"

namespace tracefab::guest {

/// Frames of a journal, from `first` to before `end`.
struct FrameSpan {
    std::uint64_t first = 0;
    std::uint64_t end = 0;

    std::uint64_t bytes() const { return (end - first) * frame_size; }
};

/// One time that software came for a sink's trace, as the sink saw it.
struct Harvest {
    std::size_t sink = 0;
    FrameSpan frames;  ///< Those that lay between the pointers; or from a RAM, those that were read.
    TaskId task{};     ///< On the CPU that came.
    bool was_full = false;
    bool is_formatted = true;
    bool is_bare = false;  ///< Of a TRBE. Its "frames" count from its first byte, and the last is padded.
    std::uint64_t padding = 0;
    std::uint64_t level = 0;                        ///< The bytes that the sink held, with that padding.
    std::optional<std::size_t> first_since_enable;  ///< Of a TRBE: the first harvest of any sink after its enable.
    HarvestRecord record;

    std::uint64_t bytes_left_behind() const { return level - std::min(level, frames.bytes()); }
};

/// Keeps what the sinks give a guest, and notes its harvests, from the hardware's side alone.
class SinkWatch final : private Custodian {
public:
    struct Sink {
        const ComponentDescription* description = nullptr;
        Component* module = nullptr;
        FrameJournal journal;
        std::vector<FrameSpan> overwritten;              ///< By wraps.
        std::vector<std::pair<FrameSpan, Loss>> spoilt;  ///< By a TRBE that ran on after it had filled.
        std::vector<std::size_t> harvests;               ///< Their frames end in this order.

        bool is_running() const { return is_running_; }
        bool is_bare() const { return description->type->is_core_sink(); }

    private:
        friend SinkWatch;

        bool is_running_ = false;
        bool is_saved_ = false;
        bool is_unlocked_ = false;
        std::uint64_t capture_start_ = 0;
        std::optional<std::uint64_t> lap_;  ///< In frames, once this capture has wrapped.
        bool is_in_harvest_ = false;
        std::size_t first_since_enable_ = 0;
        OpenFrame open_frame_;
        std::optional<FrameSpan> filled_;  ///< What a TRBE had captured when it ran on past its limit.
        Bytes words_;                      ///< The last that software has read.
    };

    SinkWatch(Platform& platform, Ledger& ledger, const Chronicle& chronicle);

    const Platform& platform() const { return platform_; }
    /// Enters in the journals what does not yet make a frame.
    void finish();

    std::deque<Sink> sinks;
    std::vector<Harvest> harvests;  ///< In order of time.

private:
    void take_written(const char* name, Address address, const FrameNames& names, Loss overwritten) override;
    void take_bare(Sink& sink, Address address, const FrameNames& names, Loss overwritten);
    void note_trbe_access(std::size_t number, const RegisterAccess& access);
    void note_access(const RegisterAccess& access);
    void note_read(std::size_t number, const RegisterAccess& access);
    Harvest& open_harvest(std::size_t number, const RegisterAccess& access, std::uint64_t already_read);

    Platform& platform_;
    Ledger& ledger_;
    const Chronicle& chronicle_;
    std::map<std::string, std::size_t, std::less<>> numbers_;
    Bytes written_;
};

}  // namespace tracefab::guest
