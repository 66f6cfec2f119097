// What the sources and sinks around a fabric do, drawn from a seed. The model and its twin run the same scripts.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>

#include "tracefab/formats/types.hpp"

namespace tracefab::test {

inline constexpr unsigned twin_sources = 4;
inline constexpr unsigned twin_sinks = 2;

/// A linear congruential generator: cheap, so that the benchmark measures the fabric.
class Draws {
public:
    explicit Draws(std::uint64_t seed) : state_(seed) { word(); }

    std::uint32_t word() {
        state_ = state_ * 6364136223846793005ULL + 1442695040888963407ULL;
        return static_cast<std::uint32_t>(state_ >> 32U);
    }
    std::uint32_t below(std::uint32_t bound) {
        return static_cast<std::uint32_t>(std::uint64_t{word()} * bound >> 32U);
    }
    template <class Value>
    Value pick(std::initializer_list<Value> values) {
        return values.begin()[below(static_cast<std::uint32_t>(values.size()))];
    }
    TraceId any_id() {
        constexpr std::uint32_t usable_ids = 0x6F;
        return static_cast<TraceId>(1 + below(usable_ids));
    }

private:
    std::uint64_t state_;
};

/// A wait of up to `longest` cycles, which follows one action in `one_in`.
struct Pause {
    std::uint32_t one_in = 1;
    Cycle longest;

    Cycle draw(Draws& draws) const {
        if (longest == Cycle{0} || (one_in != 1 && draws.below(one_in) != 0)) {
            return Cycle{0};
        }
        return Cycle{draws.below(static_cast<std::uint32_t>(longest.count()) + 1)};
    }
};

struct SourceHabits {
    std::array<TraceId, 2> ids{};
    /// Of 256 beats, how many have the second ID, and how many a size drawn from 1 to 4.
    std::uint32_t other_ids = 0;
    std::uint32_t odd_sizes = 0;
    Pause between_beats;
    Pause before_acknowledging;
};

struct SinkHabits {
    Pause between_beats;
    Pause between_flushes;
    Pause between_syncs;
};

struct Stimulus {
    std::uint64_t seed = 0;
    std::array<SourceHabits, twin_sources> sources;
    std::array<SinkHabits, twin_sinks> sinks;
};

/// The payload of a 32-bit ATB. The bytes beyond `size` are zero.
struct Word {
    std::uint32_t data = 0;
    std::uint8_t size = 0;
    TraceId id{};

    static constexpr std::uint8_t widest = 4;
    static constexpr Word of(std::uint32_t data, std::uint32_t size, TraceId id) {
        return {data & (~0U >> 8 * (widest - size)), static_cast<std::uint8_t>(size), id};
    }
    bool operator==(const Word&) const = default;
};

class SourceScript {
public:
    SourceScript(const Stimulus& stimulus, unsigned number)
        : habits_(stimulus.sources.at(number)), draws_(stimulus.seed * 16 + number) {
        prepare_after(Cycle{0});
    }

    bool has_word(Cycle cycle) const { return word_from_ <= cycle; }
    Cycle word_from() const { return word_from_; }
    const Word& word() const { return word_; }
    void prepare_after(Cycle cycle) {
        word_from_ = cycle + one_cycle + habits_.between_beats.draw(draws_);
        const bool is_odd = habits_.odd_sizes != 0 && draws_.below(256) < habits_.odd_sizes;
        const std::uint32_t size = is_odd ? 1 + draws_.below(Word::widest) : Word::widest;
        const bool is_other = habits_.other_ids != 0 && draws_.below(256) < habits_.other_ids;
        word_ = Word::of(draws_.word(), size, habits_.ids[is_other ? 1 : 0]);
    }

    /// Call it on each edge that sees AFVALID.
    bool acknowledges(Cycle cycle) {
        if (acknowledge_at_ == Cycle::never()) {
            acknowledge_at_ = cycle + habits_.before_acknowledging.draw(draws_);
        }
        if (cycle < acknowledge_at_) {
            return false;
        }
        acknowledge_at_ = Cycle::never();
        return true;
    }
    Cycle acknowledge_at() const { return acknowledge_at_; }

private:
    SourceHabits habits_;
    Draws draws_;
    Word word_;
    Cycle word_from_;
    Cycle acknowledge_at_ = Cycle::never();
};

class SinkScript {
public:
    SinkScript(const Stimulus& stimulus, unsigned number)
        : habits_(stimulus.sinks.at(number)), draws_(stimulus.seed * 16 + twin_sources + number) {
        end_flush(Cycle{0});
        requests_sync(Cycle{0});
    }

    /// Call it on each edge that has a beat to offer.
    bool takes(Cycle cycle) {
        if (cycle < ready_from_) {
            return false;
        }
        ready_from_ = cycle + one_cycle + habits_.between_beats.draw(draws_);
        return true;
    }
    Cycle ready_from() const { return ready_from_; }

    bool is_flushing() const { return flush_at_ == Cycle::never(); }
    void end_flush(Cycle cycle) { flush_at_ = cycle + one_cycle + habits_.between_flushes.draw(draws_); }
    bool requests_flush(Cycle cycle) {
        if (cycle < flush_at_) {
            return false;
        }
        flush_at_ = Cycle::never();
        return true;
    }
    bool requests_sync(Cycle cycle) {
        if (cycle < sync_at_) {
            return false;
        }
        sync_at_ = cycle + one_cycle + habits_.between_syncs.draw(draws_);
        return true;
    }
    Cycle next_request() const { return std::min(flush_at_, sync_at_); }

private:
    SinkHabits habits_;
    Draws draws_;
    Cycle ready_from_;
    Cycle flush_at_;
    Cycle sync_at_;
};

}  // namespace tracefab::test
