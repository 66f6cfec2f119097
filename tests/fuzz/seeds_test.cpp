#include "fuzz/targets/target.hpp"
#include "support/catch.hpp"

namespace tracefab::fuzz {
namespace {

// A seed that is refused would keep the fuzzer at the parser's door.
TEST_CASE("each fuzz target accepts all of its seeds") {
    for (const Target& target : all_targets()) {
        CAPTURE(target.name);
        const Texts seeds = target.seeds();
        CHECK(!seeds.empty());
        for (std::size_t seed = 0; seed < seeds.size(); ++seed) {
            CAPTURE(seed);
            CHECK_NOTHROW(target.attempt(seeds[seed]));
        }
    }
}

}  // namespace
}  // namespace tracefab::fuzz
