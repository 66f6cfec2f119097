#include "batch/sweep/search.hpp"

#include "support/catch.hpp"

namespace tracefab::sweep {
namespace {

TEST_CASE("a search finds every threshold, in either direction, within its stated number of samples") {
    for (const std::uint64_t top : {1, 2, 7, 8, 9, 16, 17, 100, 257}) {
        for (std::uint64_t first_above = 1; first_above <= top; ++first_above) {
            for (const bool rises : {true, false}) {
                CAPTURE(top, first_above, rises);
                const Search found = search(top, [&](std::uint64_t rung) {
                    return (rung >= first_above) == rises ? Sample::Holds : Sample::Fails;
                });
                REQUIRE(found.kind == (rises ? Finding::Kind::HoldsFrom : Finding::Kind::HoldsUpTo));
                REQUIRE(found.holds_at == (rises ? first_above : first_above - 1));
                REQUIRE(found.fails_at == (rises ? first_above - 1 : first_above));
                REQUIRE(found.crossings.size() == 1);
                REQUIRE(found.samples.size() <= most_samples(top));
            }
        }
    }
}

TEST_CASE("a search spans all of 64 bits") {
    constexpr std::uint64_t threshold = UINT64_MAX - 5;
    CHECK(search(UINT64_MAX, [](std::uint64_t rung) {
              return rung >= threshold ? Sample::Holds : Sample::Fails;
          }).holds_at == threshold);
}

TEST_CASE("a search takes no crash for a verdict") {
    const auto broken_at = [](std::uint64_t broken) {
        return search(800, [broken](std::uint64_t rung) {
            if (rung == broken) {
                return Sample::Broken;
            }
            return rung >= 333 ? Sample::Holds : Sample::Fails;
        });
    };
    CHECK(broken_at(0).holds_at == 333);
    CHECK(broken_at(333).kind == Finding::Kind::Undecided);
    CHECK(broken_at(332).kind == Finding::Kind::Undecided);
}

}  // namespace
}  // namespace tracefab::sweep
