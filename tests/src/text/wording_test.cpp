#include "text/wording.hpp"

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a percentage has no exponent, and is 0 or 100 only if it is") {
    const auto [share, text] = GENERATE(table<double, std::string>({{0, "0%"},
                                                                    {3.68e-7, "<0.01%"},
                                                                    {0.000123, "0.0123%"},
                                                                    {0.02164, "2.16%"},
                                                                    {0.1, "10%"},
                                                                    {0.9999, ">99.9%"},
                                                                    {1, "100%"},
                                                                    {12345.678, "1234568%"}}));
    CHECK(percentage(share) == text);
}

TEST_CASE("a ratio has no exponent and no dust") {
    CHECK(decimal_text(-3.68e-7, 4) == "0");
    CHECK(decimal_text(0.1 + 0.2, 4) == "0.3");
    CHECK(decimal_text(2e-8, 9) == "0.00000002");
    CHECK(rounded_number(999.7) == "1000");
    CHECK(rounded_number(-1e-9) == "0");
}

TEST_CASE("marks of news take no room in a line, and leave no trace") {
    const std::string lines = labelled(good_news("Met"), "a") + labelled(doubtful_news("Lost"), "b") + bad_news("c");
    CHECK(lines == "\x1b[32mMet\x1b[0m        a\n\x1b[33mLost\x1b[0m       b\n\x1b[31mc\x1b[0m");
    CHECK(without_marks(lines) == "Met        a\nLost       b\nc");
}

}  // namespace
}  // namespace tracefab::test
