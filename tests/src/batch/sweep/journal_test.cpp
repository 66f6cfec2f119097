#include "batch/sweep/journal.hpp"

#include "support/catch.hpp"

namespace tracefab::sweep {
namespace {

TEST_CASE("a journal keeps what a point failed in, and reads lines from before it did") {
    const PointResult first =
        result_from_text(R"({"format": 1, "status": "fail", "reason": "why", "warnings": [], "measures": [7]})");
    CHECK(first.status == TestStatus::Failed);
    CHECK(first.reason == "why");
    CHECK(first.failed.empty());
    CHECK(first.measures.at(0).scalar() == "7");

    const PointResult again = result_from_text(result_as_text({.failed = {{"outcome", "a\nb"}}}));
    CHECK(again.failed.at(0).path == "outcome");
    CHECK(again.failed.at(0).message == "a\nb");
}

}  // namespace
}  // namespace tracefab::sweep
