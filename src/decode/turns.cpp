#include "decode/turns.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "decode/code.hpp"

namespace tracefab::decode {
namespace {

/// Calls to a visitor, to be made later.
struct CallBatch {
    enum class Next : std::uint8_t { SameTurn, OtherTurn, End };
    struct Call {
        std::size_t ranges_before = 0;
        std::function<void(TraceVisitor&)> make;
    };
    static constexpr std::size_t longest = 4096;

    void play(TraceVisitor& visitor) const {
        std::size_t played = 0;
        const auto play_ranges = [&](std::size_t end) {
            for (; played < end; ++played) {
                visitor.instructions(ranges[played]);
            }
        };
        for (const Call& call : calls) {
            play_ranges(call.ranges_before);
            call.make(visitor);
        }
        play_ranges(ranges.size());
    }

    std::vector<InstructionRange> ranges;
    std::vector<Call> calls;  ///< All the others.
    Next next = Next::SameTurn;
};

/// Carries batches from one thread to another, and their memory back.
class BatchQueue {
public:
    struct Closed : std::exception {};

    /// Leaves an empty batch. Throws Closed if nobody will read it.
    void push(CallBatch& batch) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return full_.size() < most_batches || is_closed_; });
        if (is_closed_) {
            throw Closed();
        }
        full_.push_back(std::exchange(batch, {}));
        if (!spare_.empty()) {
            batch = std::move(spare_.back());
            spare_.pop_back();
        }
        changed_.notify_one();
    }
    /// Takes back the memory of the batch before.
    void pop(CallBatch& batch) {
        batch.ranges.clear();
        batch.calls.clear();
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return !full_.empty(); });
        spare_.push_back(std::exchange(batch, std::move(full_.front())));
        full_.pop_front();
        changed_.notify_one();
    }
    /// The writer's last word. It may neither wait nor throw.
    void end(CallBatch& batch) {
        const std::scoped_lock lock(mutex_);
        batch.next = CallBatch::Next::End;
        full_.push_back(std::move(batch));
        changed_.notify_one();
    }
    void close() {
        const std::scoped_lock lock(mutex_);
        is_closed_ = true;
        changed_.notify_one();
    }

private:
    /// A turn of ordinary trace fits, so its decoder need not wait for the turn before.
    static constexpr std::size_t most_batches = 2 * turn_length / CallBatch::longest;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<CallBatch> full_;
    std::vector<CallBatch> spare_;
    bool is_closed_ = false;
};

/// Runs a pass on a thread of its own, and keeps what it finds in its turns.
class TurnTaker final : private TraceVisitor {
public:
    TurnTaker(const Pass& pass, std::size_t number, std::size_t takers, bool packets)
        : number_(number), takers_(takers), wants_packets_(packets), thread_([this, &pass] { run(pass); }) {}
    ~TurnTaker() override {
        queue_.close();
        thread_.join();
    }
    TurnTaker(const TurnTaker&) = delete;
    TurnTaker& operator=(const TurnTaker&) = delete;

    /// Returns whether another turn follows.
    bool play_turn(TraceVisitor& visitor) {
        do {
            queue_.pop(playing_);
            playing_.play(visitor);
        } while (playing_.next == CallBatch::Next::SameTurn);
        if (playing_.next == CallBatch::Next::End && failure_) {
            std::rethrow_exception(failure_);
        }
        return playing_.next == CallBatch::Next::OtherTurn;
    }

private:
    void run(const Pass& pass) {
        try {
            pass(*this);
        } catch (...) {
            failure_ = std::current_exception();
        }
        queue_.end(filling_);
    }

    void hand_over(CallBatch::Next next) {
        filling_.next = next;
        queue_.push(filling_);
    }
    void hand_over_if_full() {
        if (filling_.ranges.size() + filling_.calls.size() >= CallBatch::longest) {
            hand_over(CallBatch::Next::SameTurn);
        }
    }
    template <auto method, class... Arguments>
    void keep(const Arguments&... arguments) {
        if (has_turn_) {
            filling_.calls.push_back(
                {filling_.ranges.size(), [arguments...](TraceVisitor& visitor) { (visitor.*method)(arguments...); }});
            hand_over_if_full();
        }
    }

    bool takes_turns() const override { return takers_ > 1; }
    bool has_turn_for(std::uint64_t bytes) override {
        if (bytes != 0 && bytes_in_turn_ >= turn_length) {
            if (has_turn_) {
                hand_over(CallBatch::Next::OtherTurn);
            }
            has_turn_ = ++turns_ % takers_ == number_;
            bytes_in_turn_ = 0;
        }
        bytes_in_turn_ += bytes;
        return has_turn_;
    }
    bool wants_packets() const override { return wants_packets_; }

    void instructions(const InstructionRange& range) override {
        if (has_turn_) {
            filling_.ranges.push_back(range);
            hand_over_if_full();
        }
    }
    void task_forked(TaskId parent, TaskId child, bool is_thread) override {
        keep<&TraceVisitor::task_forked>(parent, child, is_thread);
    }
    void image_missing(const std::string& path) override { keep<&TraceVisitor::image_missing>(path); }
    void next_buffer() override { keep<&TraceVisitor::next_buffer>(); }
    void buffer_of_thread(TaskId thread) override { keep<&TraceVisitor::buffer_of_thread>(thread); }
    void exception(const Exception& exception) override { keep<&TraceVisitor::exception>(exception); }
    void address_given(Where where) override { keep<&TraceVisitor::address_given>(where); }
    void exception_return(Where where) override { keep<&TraceVisitor::exception_return>(where); }
    void timestamp(Where where, std::uint64_t value) override { keep<&TraceVisitor::timestamp>(where, value); }
    void cycle_count(Where where, std::optional<Cycle> cycles) override {
        keep<&TraceVisitor::cycle_count>(where, cycles);
    }
    void discontinuity(Where where, Discontinuity cause) override { keep<&TraceVisitor::discontinuity>(where, cause); }
    void unknown_path(const UnknownPath& path) override { keep<&TraceVisitor::unknown_path>(path); }
    void unsynced(Where where, std::uint64_t bytes) override { keep<&TraceVisitor::unsynced>(where, bytes); }
    void transaction(Where where, Transaction step) override { keep<&TraceVisitor::transaction>(where, step); }
    void unreadable(Where where, Address address) override { keep<&TraceVisitor::unreadable>(where, address); }
    void error(const std::string& message) override { keep<&TraceVisitor::error>(message); }
    void code_in_use(CpuId cpu, const Code& code) override { keep<&TraceVisitor::code_in_use>(cpu, code); }
    void packet(CpuId cpu, std::uint64_t offset, const std::string& fields) override {
        keep<&TraceVisitor::packet>(cpu, offset, fields);
    }

    std::size_t number_;
    std::size_t takers_;
    bool wants_packets_;
    std::uint64_t turns_ = 0;
    std::uint64_t bytes_in_turn_ = 0;
    bool has_turn_ = number_ == 0;
    CallBatch filling_;
    std::exception_ptr failure_;  ///< The other thread reads it only after the last batch.
    BatchQueue queue_;
    CallBatch playing_;
    std::thread thread_;  ///< Last, since it uses the rest at once.
};

}  // namespace

void decode_in_turns(const Pass& pass, std::uint64_t bytes, bool is_etm4, TraceVisitor& visitor) {
    if (!visitor.wants_everything() || bytes <= turn_length) {
        pass(visitor);
        return;
    }
    const std::size_t count = is_etm4 ? 2 : 1;
    std::deque<TurnTaker> takers;
    for (std::size_t number = 0; number < count; ++number) {
        takers.emplace_back(pass, number, count, visitor.wants_packets());
    }
    for (std::size_t turn = 0; takers[turn % count].play_turn(visitor); ++turn) {
    }
}

}  // namespace tracefab::decode
