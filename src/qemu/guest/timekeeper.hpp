// Keeps a guest's time: it sets QEMU's clock for each CPU's turn, and tells the model what it could not reckon.
#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "qemu/guest/arm64_patterns.hpp"
#include "qemu/guest/clock.hpp"
#include "qemu/guest/news.hpp"
#include "qemu/guest/turns.hpp"
#include "qemu/guest/uart.hpp"

namespace tracefab::qemu {

/// What a block's last instruction does to time.
enum class BlockEnd : std::uint8_t { Plain, UsesClock, Spins, Sleeps };

inline BlockEnd end_of_block(std::uint32_t opcode) {
    using enum BlockEnd;
    return arm64::uses_clock(opcode) ? UsesClock
           : arm64::spins(opcode)    ? Spins
           : arm64::sleeps(opcode)   ? Sleeps
                                     : Plain;
}

class Timekeeper {
public:
    Timekeeper(const GuestBoard& board, NewsWriter& news, std::uint8_t* uart_registers)
        : board_(board), news_(news), uart_(uart_registers, board.setup.character_time) {}

    /// QEMU has no clock before its first translation.
    bool has_started() const { return turns_.has_value(); }
    void start() {
        step_ = VirtualClock::instruction_time();
        turns_.emplace(step_, board_.setup.seed);
    }
    unsigned running_cpu() const { return running_; }
    Time last_read() const { return clock_; }

    void begin_block(const News& block, BlockEnd end, unsigned cpu) {
        if ((instructions_left_ -= block.count) <= 0 || cpu != running_ || end != BlockEnd::Plain ||
            uart_.has_character()) [[unlikely]] {
            keep_time(block, end, cpu);
        }
    }
    /// For a block that the model is not told of.
    void pass(std::uint64_t instructions, unsigned cpu) {
        constexpr std::uint64_t longest_silence = 1U << 21U;
        if ((unwatched_ += instructions) > longest_silence) [[unlikely]] {
            put_clock(read_clock(), cpu);
            news_.send();
        }
    }

    /// The CPU waits for the model.
    void ask(const News& question, unsigned cpu) {
        meet_model(question, cpu);
        go_on_at(news_.send_and_await_answer());
    }
    /// The model need not answer, since it is known how long this takes.
    void tell(const News& access, Time duration, unsigned cpu) {
        meet_model(access, cpu);
        go_on_at(clock_ + duration);
    }
    /// The drivers' races lie between accesses, and their polls yield to the other CPUs.
    void note_register_access() {
        constexpr std::uint64_t instructions_nearby = 4000;
        finest_until_ = clock_ + step_ * instructions_nearby;
        turns_->shorten(clock_, Turns::Grain::Finest);
    }
    /// The task that leaves may go on elsewhere, and must do so later.
    void note_task_switch() { turns_->note_seen(read_clock()); }
    void note_sleep() {
        has_slept_ = true;
        instructions_left_ = 0;
    }
    void note_firmware_call() { at_firmware_call_ = {unwatched_, read_clock()}; }

    void finish() {
        // How much runs between the call to power off and QEMU's end depends on the host.
        std::tie(unwatched_, clock_) = at_firmware_call_.value_or(std::pair{unwatched_, clock_});
        put_clock(clock_, running_);
    }

private:
    void put_passed() {
        at_firmware_call_.reset();
        if (unwatched_ != 0) {
            news_.put({.value = std::exchange(unwatched_, 0), .kind = News::Kind::Passed}, 0);
        }
    }

    void put_clock(Time time, unsigned cpu) {
        put_passed();
        const bool is_new_round = std::exchange(told_rounds_, turns_->rounds()) != turns_->rounds();
        news_.put({.value = time.count(), .count = static_cast<std::uint16_t>(is_new_round), .kind = News::Kind::Clock},
                  cpu);
        told_clock_ = time;
        has_jumped_ = false;
    }

    Time read_clock() { return clock_ = VirtualClock::now(); }

    /// From the time that was last read.
    void set_clock(Time time) {
        has_jumped_ |= time != clock_;
        VirtualClock::move(std::exchange(clock_, time), time);
    }

    void count_what_is_left() {
        if (clock_ < turns_->end()) {
            instructions_left_ = static_cast<std::int64_t>((turns_->end() - clock_).count() / step_.count());
        } else {
            instructions_left_ = 0;
            has_given_way_ = true;
            VirtualClock::end_turn();
        }
    }

    /// The kernel's log counts from the moment at which it sets up its clock, a few readings after it first sets a
    /// timer. The clock starts again at each of those, so that the log has the model's time.
    bool is_clock_final() const {
        constexpr unsigned early_readings = 100;
        return readings_since_timer_ >= early_readings;
    }

    void restart_clock() {
        constexpr Time first_count = nanoseconds(16);  // Linux takes a counter that reads 0 for none at all.
        set_clock(first_count);
        turns_.emplace(step_, board_.setup.seed);
    }

    Turns::Grain grain_at(Time time) const {
        using enum Turns::Grain;
        if (time < finest_until_) {
            return Finest;
        }
        if (uart_.is_busy()) {
            return Fine;
        }
        return board_.traced_cpus != 0 ? Medium : Coarse;
    }

    void begin_turn(unsigned cpu, Time length_of_block) {
        constexpr std::uint64_t most_untold = 16'384;
        const Time last_end = clock_ - std::min(clock_, length_of_block);
        // Otherwise a timer may have fired, whose interrupt must not come early.
        if (!std::exchange(has_given_way_, false)) {
            turns_->note_seen(last_end);
        }
        const Time start = turns_->begin(cpu, last_end, grain_at(last_end));
        set_clock(start + length_of_block);
        has_jumped_ |= std::exchange(running_, cpu) != cpu;
        has_jumped_ |= std::exchange(has_slept_, false) || start > told_clock_ + step_ * most_untold;
    }

    [[gnu::noinline]] void keep_time(const News& block, BlockEnd end, unsigned cpu) {
        const Time length = step_ * block.count;
        read_clock();
        if (cpu != running_ || has_given_way_ || has_slept_) {
            begin_turn(cpu, length);
        }
        uart_.update(clock_);
        if (has_jumped_ && board_.is_traced[cpu]) {
            put_clock(clock_ - length, cpu);
        }
        switch (end) {
            case BlockEnd::Plain: break;
            case BlockEnd::UsesClock:
                if (!is_clock_final() && (readings_since_timer_ != 0 || arm64::sets_timer(block.detail))) {
                    ++readings_since_timer_;
                    restart_clock();
                }
                turns_->note_seen(clock_);
                break;
            case BlockEnd::Spins:
                // Every round of a loop that waits for a character would cost the host a hundred times as long.
                if (uart_.is_busy()) {
                    turns_->shorten(clock_, Turns::Grain::Fine);
                    set_clock(std::max(clock_, turns_->end()));
                }
                has_given_way_ = true;
                instructions_left_ = 0;
                return;
            case BlockEnd::Sleeps: note_sleep(); return;
        }
        count_what_is_left();
    }

    /// The model has one time, so what it is asked to do comes after all that any CPU has run.
    void meet_model(const News& news, unsigned cpu) {
        read_clock();
        if (!is_clock_final()) {
            restart_clock();
        }
        set_clock(turns_->reach(clock_));
        put_clock(clock_, cpu);
        news_.put(news, cpu);
    }

    void go_on_at(Time time) {
        set_clock(std::max(clock_, nanoseconds(whole_nanoseconds(time + nanoseconds(1) - Time{1}))));
        turns_->note_seen(clock_);
        // The next block tells the model its time, and sees what is left of the turn.
        has_jumped_ = true;
        instructions_left_ = 0;
    }

    const GuestBoard& board_;
    NewsWriter& news_;
    SlowUart uart_;
    Time step_;
    std::optional<Turns> turns_;
    unsigned running_ = 0;
    std::int64_t instructions_left_ = 0;  ///< Of this turn.
    bool has_given_way_ = false;          ///< The turn is over, and the next may overlap it.
    bool has_slept_ = false;
    unsigned readings_since_timer_ = 0;
    Time finest_until_;
    Time clock_;  ///< As last read.
    Time told_clock_;
    std::uint64_t told_rounds_ = 0;
    bool has_jumped_ = false;  ///< The model could not reckon the time from the instructions since it was told.
    std::uint64_t unwatched_ = 0;
    std::optional<std::pair<std::uint64_t, Time>> at_firmware_call_;  ///< `unwatched_` and `clock_`.
};

}  // namespace tracefab::qemu
