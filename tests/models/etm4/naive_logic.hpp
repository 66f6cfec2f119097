// The resource logic, one cycle at a time and straight from the registers' bits, to judge the model's shortcuts.
#pragma once

#include <array>
#include <random>

#include "tracefab/base/registers/register_file.hpp"
#include "tracefab/etm4/etm4_registers.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::test {

class NaiveLogic {
public:
    /// The registers must hold the state during `start`. They are copied.
    NaiveLogic(const RegisterFile& registers, Cycle start) : now(start) {
        for (std::uint32_t offset = 0; offset < RegisterFile::page_size; offset += 4) {
            words_[offset / 4] = registers[Register{.offset = offset}];
        }
        counts = {word(0x160), word(0x164)};
        sequencer = word(0x11C) & 3U;
        has_shot = bit(word(0x2A0), 31);
        is_started = bit(word(0x080), 9);
    }

    void run_to(Cycle cycle) {
        for (; now < cycle; now += one_cycle) {
            step();
        }
    }

    bool is_true(std::uint32_t event) {
        find_zeros();
        return holds(event);
    }

    /// Whether the instruction is in view, whatever its level.
    bool execute(Address address, Privilege privilege) {
        std::uint32_t at = 0;
        std::uint32_t within = 0;
        for (unsigned number = 0; number < 8; ++number) {
            if (is_allowed(word(0x480 + 8 * number), privilege)) {
                at |= address == comparator(number) ? 1U << number : 0;
                const bool in_range =
                    number % 2 == 0 && comparator(number) <= address && address <= comparator(number + 1);
                within |= in_range ? 1U << number / 2 : 0;
            }
        }
        addresses |= at;
        ranges |= within;
        const bool was_started = is_started || (at & word(0x088)) != 0;
        is_started = was_started && (at & word(0x088) >> 16U) == 0;
        const bool is_included = (word(0x084) & 0xFU) == 0 || (within & word(0x084)) != 0;
        return was_started && is_included && (within & word(0x084) >> 16U) == 0 && is_true(word(0x080));
    }

    void enter(TaskId task) {
        context_matches = true;
        for (unsigned byte = 0; byte < 4; ++byte) {
            const bool differs = ((raw(task) ^ word(0x600)) >> 8 * byte & 0xFFU) != 0;
            context_matches = context_matches && (!differs || bit(word(0x680), byte));
        }
        vmid_matches = (word(0x640) & 0xFFU) == 0 || bit(word(0x688), 0);
    }

    Cycle now;
    std::array<std::uint32_t, 2> counts{};
    std::uint32_t sequencer = 0;
    bool has_shot = false;
    bool is_started = false;
    std::uint32_t addresses = 0;  ///< Those that have matched in this cycle.
    std::uint32_t ranges = 0;
    bool context_matches = false;
    bool vmid_matches = false;

private:
    static bool bit(std::uint32_t value, unsigned number) { return (value >> number & 1U) != 0; }
    std::uint32_t word(std::uint32_t offset) const { return words_[offset / 4]; }
    Address comparator(unsigned number) const {
        return Address{std::uint64_t{word(0x404 + 8 * number)} << 32U | word(0x400 + 8 * number)};
    }
    bool is_allowed(std::uint32_t attributes, Privilege privilege) const {
        return (attributes & 3U) == 0 && (context_matches || !bit(attributes, 2)) &&
               (vmid_matches || !bit(attributes, 3)) && !bit(attributes, privilege == Privilege::User ? 12 : 13);
    }
    bool shoots() const {
        return ((addresses | ranges << 16U) & word(0x280)) != 0 && (!has_shot || bit(word(0x280), 24));
    }

    bool resource(unsigned number) const {
        if (number < 2 || number > 15) {
            return number == 1;
        }
        const std::uint32_t control = word(0x200 + 4 * number);
        std::uint32_t active = 0;
        switch (control >> 16U & 0xFU) {
            case 2: active = zeros_ | 0x10U << sequencer; break;
            case 3: active = shoots() ? 1 : 0; break;
            case 4: active = addresses; break;
            case 5: active = ranges; break;
            case 6: active = context_matches ? 1 : 0; break;
            case 7: active = vmid_matches ? 1 : 0; break;
            default: break;
        }
        return ((active & control) != 0) != bit(control, 20);
    }
    bool holds(std::uint32_t event) const {
        if (!bit(event, 7)) {
            return resource(event & 0x1FU);
        }
        const unsigned even = 2 * (event & 0xFU);
        return (resource(even) && resource(even + 1)) != (even < 16 && bit(word(0x200 + 4 * even), 21));
    }
    bool decrements(unsigned number) const {
        return holds(word(0x150 + 4 * number)) || (number == 1 && bit(word(0x154), 17) && reloads(0));
    }
    bool reloads(unsigned number) const {
        const std::uint32_t control = word(0x150 + 4 * number);
        return holds(control >> 8U) || (bit(control, 16) && counts[number] == 0 && decrements(number));
    }
    void find_zeros() {
        zeros_ = (counts[0] == 0 && !bit(word(0x150), 16) ? 1 : 0) + (counts[1] == 0 && !bit(word(0x154), 16) ? 2 : 0);
        for (const unsigned number : {0, 1, 0, 1}) {
            zeros_ |= counts[number] == 0 && reloads(number) ? 1U << number : 0;
        }
    }

    void step() {
        find_zeros();
        std::array next = counts;
        for (const unsigned number : {0, 1}) {
            if (reloads(number)) {
                next[number] = word(0x140 + 4 * number);
            } else if (decrements(number) && next[number] != 0) {
                --next[number];
            }
        }
        std::uint32_t state = sequencer;
        for (const unsigned from : {0, 1, 2}) {
            state += state == from && holds(word(0x100 + 4 * from)) ? 1 : 0;
        }
        for (const unsigned to : {2, 1, 0}) {
            state -= state == to + 1 && holds(word(0x100 + 4 * to) >> 8U) && !holds(word(0x100 + 4 * to)) ? 1 : 0;
        }
        sequencer = holds(word(0x118)) ? 0 : state;
        has_shot = has_shot || shoots();
        counts = next;
        addresses = ranges = 0;
    }

    std::array<std::uint32_t, RegisterFile::page_size / 4> words_{};
    std::uint32_t zeros_ = 0;
};

/// Register values that are random, but likely to do something.
class RandomLogic {
public:
    explicit RandomLogic(std::uint64_t seed) : random_(seed) {}

    std::uint32_t below(std::uint64_t limit) { return static_cast<std::uint32_t>(random_() % limit); }
    /// Each bit is set one time in four.
    std::uint32_t few_of(std::uint32_t bits) { return static_cast<std::uint32_t>(random_() & random_() & bits); }
    std::uint32_t event() {
        const std::array<std::uint32_t, 6> choices{0, 1, 2 + below(4), 2 + below(6), 0x80 + below(4), below(256)};
        return choices[below(choices.size())];
    }

    /// Everything with state, and the selectors.
    void program(RegisterFile& registers, std::uint32_t longest_count) {
        using namespace etm4;
        for (unsigned number = rsctlr.first; number < rsctlr.first + rsctlr.count; ++number) {
            const std::array<std::uint32_t, 5> choices{0x20001, 0x20002, 0x20000 | below(256),
                                                       (3 + below(3)) << 16U | below(256), below(9) << 16U | 1U};
            registers[rsctlr[number]] = choices[below(choices.size())] | few_of(3U << 20U);
        }
        for (const unsigned number : {0, 1}) {
            registers[cntrldvr[number]] = below(1 + below(longest_count));
            registers[cntvr[number]] = below(longest_count);
            registers[cntctlr[number]] =
                (below(2) == 0 ? 1 : event()) | (below(2) == 0 ? 0 : event()) << 8U | below(4) << 16U;
        }
        for (const unsigned number : {0, 1, 2}) {
            registers[seqevr[number]] = event() | event() << 8U;
        }
        registers[seqrstevr] = below(3) == 0 ? event() : 0;
        registers[seqstr] = below(4);
        registers[ssccr0] = few_of(0x010F'00FF);
        registers[sscsr0] = few_of(1U << 31U);
    }

private:
    std::mt19937_64 random_;
};

}  // namespace tracefab::test
