#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace tracefab::test {

/// Seeded choices that are the same with every standard library.
class Choices {
public:
    explicit Choices(unsigned seed) : random_(seed) {}

    /// From 0 to just below `end`.
    unsigned below(unsigned end) { return static_cast<unsigned>(random_() % end); }
    bool one_in(unsigned count) { return below(count) == 0; }
    std::string pick(const std::vector<std::string>& choices) {
        return choices[below(static_cast<unsigned>(choices.size()))];
    }

private:
    std::mt19937 random_;
};

}  // namespace tracefab::test
