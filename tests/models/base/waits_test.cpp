#include "tracefab/base/waits.hpp"

#include "models/support/atb_ends.hpp"
#include "models/support/bench.hpp"
#include "support/catch.hpp"

namespace tracefab::test {
namespace {

/// Waits between duties that are named by a letter.
struct WaitGraph : Bench {
    void awaits(std::string_view duty, std::string_view any_of) {
        Wait& wait = waits.emplace_back(Wait{{&owner, duty}, {}});
        for (std::size_t index = 0; index < any_of.size(); ++index) {
            wait.cause.duties.push_back({&owner, any_of.substr(index, 1)});
        }
    }
    void ends_in(std::string_view duty, Cause::Kind kind) {
        waits.push_back({{&owner, duty}, Cause::because(kind, "", {})});
    }

    /// A root is marked with a star.
    std::string stuck() const {
        std::string text;
        for (const StuckWait& wait : find_stuck(waits)) {
            text += std::string(wait.duty.name) + (wait.is_root ? "*" : "");
        }
        return text;
    }

    RecordingSink owner{"owner", clock};
    std::vector<Wait> waits;
};

TEST_CASE("a chain of waits hangs only if it ends in a dead end, which is told first") {
    const Cause::Kind kind = GENERATE(Cause::Kind::Delay, Cause::Kind::Outside, Cause::Kind::Nothing);
    WaitGraph graph;
    graph.awaits("a", "b");
    graph.awaits("b", "c");
    CHECK(graph.stuck().empty());
    graph.ends_in("c", kind);
    CHECK(graph.stuck() == (kind == Cause::Kind::Nothing ? "c*ba" : ""));
}

TEST_CASE("a cycle of waits hangs unless one of them has another way forward") {
    WaitGraph graph;
    graph.awaits("a", "b");
    graph.awaits("b", "c");
    graph.awaits("c", "bd");
    graph.ends_in("d", Cause::Kind::Delay);
    CHECK(graph.stuck().empty());
    // A duty needs all of its waits to end.
    graph.awaits("d", "c");
    CHECK(graph.stuck() == "b*c*d*a");
}

TEST_CASE("a wait for one of no duties is a dead end") {
    WaitGraph graph;
    graph.awaits("a", "");
    CHECK(graph.stuck() == "a*");
}

}  // namespace
}  // namespace tracefab::test
