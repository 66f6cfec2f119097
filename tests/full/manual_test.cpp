// The commands of the manual that boot a guest, run every config, or simulate minutes.
#include "end_to_end/manual_reader.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("the slow commands in the README and the guides work") {
    CHECK(follow_manual(Commands::Slow) > 0);
}

TEST_CASE("the slow examples of --help work") {
    CHECK(follow_page("--help", help_examples(), Commands::Slow) > 0);
}

}  // namespace
}  // namespace tracefab::test
