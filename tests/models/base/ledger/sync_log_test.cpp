#include "tracefab/base/ledger/sync_log.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a period that ends inside the next sync needs that sync's bytes") {
    const std::uint64_t delivered = GENERATE(100, 104, 105);
    SyncLog log;
    log.mark({});
    log.mark({.offset = 100, .traced = 500, .retired = 500, .position = 500, .overlap = 5});
    log.settle(0, delivered, SyncLog::Fate::Delivered);
    log.settle(delivered, 200, SyncLog::Fate::Lost, {}, Loss::SinkStopped);
    const Decodability result = log.summary(200, 900);
    CHECK(result.delivered_instructions == (delivered == 105 ? 500 : 0));
    CHECK(result.spans.back().first == result.delivered_instructions);
    CHECK(result.spans.back().cause == Loss::SinkStopped);
}

}  // namespace
}  // namespace tracefab::test
