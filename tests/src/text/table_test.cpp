#include "text/table.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a table's columns are as wide as their widest cells, and no line ends in a blank") {
    CHECK(lines_text(aligned({{"a", "bbb", ""}, {"ccc"}, {}, {"", "\x1b", "d"}}), " ") ==
          " a    bbb\n ccc\n\n      ?    d\n");
}

}  // namespace
}  // namespace tracefab::test
