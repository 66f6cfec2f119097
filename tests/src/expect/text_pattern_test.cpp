#include "expect/text_pattern.hpp"

#include <regex.h>

#include "support/catch.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a pattern finds what the C library's finds") {
    const std::string pattern =
        GENERATE(as<std::string>(), "^a.b$", "^..$", R"(a[\.]b)", R"([\])", R"([\d])", R"([^\]])", "[]a]b", "[^]a]",
                 "[a-]$", "[[:digit:]x]{2}", "[[:space:]]", "[[.-.]]", "[[=d=]x]", "[[.].]]", R"([[.\.]])", "^a{,1}b",
                 "^a{2,}", "b)", "(a|1)?2)", R"(\(a\))", R"(\<b)", R"(a\>)", R"(\`b)", R"(a\')", "a|", "()a", "a}", "]",
                 "[[]", R"(\_)", "b$", "\u00e9?a");
    regex_t judge{};
    REQUIRE(regcomp(&judge, pattern.c_str(), REG_EXTENDED | REG_NOSUB) == 0);
    const TextPattern ours{Json(pattern)};
    for (const std::string text :
         {"",   "a",   "b",   "d",   "ab", "aab", "a.b", "a\\b", "a\nb", "a b",    "a-",    "]b",
          "x]", "12)", "(a)", "ab)", "a}", "[",   "_",   "<b",   "b\n",  "\u00e9", "\303a", "\v"}) {
        CAPTURE(pattern, text);
        CHECK(ours.is_found_in(text) == (regexec(&judge, text.c_str(), 0, nullptr, 0) == 0));
    }
    regfree(&judge);
}

TEST_CASE("a pattern may have classes such as digits, and repeat a group at no great cost") {
    const TextPattern pairs{Json(R"(^(\d\w)+$)")};
    CHECK(pairs.is_found_in("1a2b"));
    CHECK(!pairs.is_found_in("1ab2"));
    CHECK(!TextPattern(Json("^(a+)+$")).is_found_in(std::string(100'000, 'a') + "b"));
}

}  // namespace
}  // namespace tracefab::test
