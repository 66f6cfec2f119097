#pragma once

#include <cstdint>

namespace tracefab {

/// Makes the words with which a probe calibrates itself against a trace port.
class TestPattern {
public:
    /// Starts the patterns that `control`, a value of CTPMR, selects. They take turns of `cycles` words.
    void start(std::uint32_t control, unsigned cycles);

    bool running() const { return current_ != 0; }
    /// The next word for a port of `width` pins.
    std::uint32_t next_word(unsigned width);

private:
    std::uint32_t word(unsigned width) const;
    void end_turn();

    std::uint32_t selected_ = 0;
    std::uint32_t current_ = 0;  ///< One of the bits of `selected_`.
    bool continuous_ = false;
    unsigned cycles_per_turn_ = 0;
    std::uint64_t words_ = 0;  ///< Since the current pattern began.
};

}  // namespace tracefab
