#include "tracefab/formats/row_queue.hpp"

#include <deque>
#include <numeric>
#include <random>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a row queue holds what a deque does, as it grows and moves its items") {
    std::mt19937_64 random(1);
    RowQueue<unsigned> queue;
    std::deque<unsigned> expected;
    for (unsigned round = 0; round < 1000; ++round) {
        std::vector<unsigned> more(random() % 300);
        std::iota(more.begin(), more.end(), round * 1000);
        queue.push_all(more);
        expected.insert(expected.end(), more.begin(), more.end());
        const std::size_t count = random() % (expected.size() + 1);
        queue.pop(count);
        expected.erase(expected.begin(), expected.begin() + static_cast<std::ptrdiff_t>(count));
        REQUIRE(std::equal(queue.begin(), queue.end(), expected.begin(), expected.end()));
    }
}

}  // namespace
}  // namespace tracefab::test
