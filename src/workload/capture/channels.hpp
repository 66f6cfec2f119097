// Pipes, socket pairs and event counters: which write feeds which read.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>

#include "host/binary_file.hpp"
#include "qemu/capture/wire.hpp"
#include "workload/capture/mark.hpp"

namespace tracefab {

/// One direction of a pipe or socket pair, or an event counter.
class Channel {
public:
    explicit Channel(bool is_counter = false) : is_counter_(is_counter) {}

    /// A reader can have the bytes before the write returns.
    void begin_write(const Mark& by, std::uint64_t most_bytes);
    void end_write(Milestone by, std::uint64_t bytes);
    /// Returns the writes that the bytes came from.
    Marks read(std::uint64_t bytes, bool peeks);

    /// A descriptor for writing is closed.
    void close(const Mark& by);
    /// What the end of the data comes after.
    Marks closes() const;

private:
    struct Write {
        Mark by;
        std::uint64_t bytes;
        bool has_returned = false;
    };

    bool is_counter_;
    std::deque<Write> writes_;
    std::uint64_t taken_ = 0;  ///< Counts from the start of the first write.
    std::map<TaskId, Mark> closes_;
};

/// The descriptors of one process that lead to channels. A fork copies it.
class CapturedDescriptors {
public:
    std::shared_ptr<Channel> read_from(std::uint64_t descriptor) const;
    std::shared_ptr<Channel> written_by(std::uint64_t descriptor) const;
    /// `after_exec`: leave out those that an exec closes.
    bool can_write_to(const Channel& channel, bool after_exec) const;

    /// Closing takes effect here, because another task can see it before the call returns.
    void enter(const qemu::SystemCall& call, const Mark& mark);
    void leave(const qemu::SystemCall& call, std::int64_t result, ByteView attachment);
    void exec(const Mark& mark);
    void close_all(const Marks& marks);

private:
    struct Ends {
        std::shared_ptr<Channel> in;
        std::shared_ptr<Channel> out;
        bool closes_on_exec = false;
    };

    void close(std::uint32_t first, std::uint32_t last, const Mark& mark);
    void duplicate(std::uint32_t from, std::uint32_t to, bool closes_on_exec);

    std::map<std::uint32_t, Ends> ends_;
};

}  // namespace tracefab
