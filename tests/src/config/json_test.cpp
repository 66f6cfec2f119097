#include <rapidcheck.h>

#include <cmath>

#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "config/object_reader.hpp"
#include "src/config/refusal.hpp"
#include "support/catch.hpp"
#include "support/host.hpp"

namespace tracefab::test {
namespace {

using Catch::Contains;
using Catch::StartsWith;

std::string syntax_error(std::string_view text) {
    return refusal_of([&] { parse_json(text, "f"); });
}

TEST_CASE("every key and value knows its line and column, and keys keep their order") {
    const Json root = parse_json("{\"z\": [10, true,null],\n  \"\u00e9\\\"\" : {\"k\":-1.5e3}}", "f");
    const JsonMember& first = root.members().at(0);
    const JsonMember& second = root.members().at(1);
    CHECK(first.key == "z");
    CHECK(root.place().text() == "f:1:1");
    CHECK(first.place.text() == "f:1:2");
    CHECK(first.value.place().text() == "f:1:7");
    CHECK(first.value.elements().at(0).place().text() == "f:1:8");
    CHECK(first.value.elements().at(1).place().text() == "f:1:12");
    CHECK(first.value.elements().at(2).place().text() == "f:1:17");
    CHECK(second.place.text() == "f:2:3");
    CHECK(second.value.find("k")->place().text() == "f:2:16");
    CHECK(second.value.find("k")->scalar() == "-1.5e3");
}

TEST_CASE("comments, a byte order mark and CRLF change nothing") {
    const Json root = parse_json("\xEF\xBB\xBF{ // \"a\": [\r\n/*/ , \r\n */ \"a//\": 1/**/}\r\n// end", "f");
    CHECK(json_text(root) == "{\"a//\": 1}\n");
    CHECK(root.place().text() == "f:1:1");
    CHECK(root.find("a//")->place().text() == "f:3:12");
}

TEST_CASE("each encoding gives the same values at the same places") {
    const std::string encoding = GENERATE("UTF-8", "UTF-16LE", "UTF-16BE");
    const ScratchDir folder;
    write_file(folder / "plain", "\ufeff{// \u00e9\r\n\"\u00a0\U0001f600\": [0x1F, 2.5e1,], \"b\": x}");
    const auto encoded = [&](const std::string& edit) {
        return shell("sed " + edit + " " + quoted_word(folder / "plain") + " | iconv -f UTF-8 -t " + encoding).out;
    };
    const Json root = parse_json(encoded("'s/x}/1}/'"), "f");
    CHECK(one_line_json(root) == "{\"\u00a0\U0001f600\": [\"0x1F\", 2.5e1], \"b\": 1}");
    CHECK(root.members().at(0).value.elements().at(1).place().text() == "f:2:14");
    CHECK_THAT(syntax_error(encoded("''")), StartsWith("f:2:28: ") && Contains("double quotes"));
    CHECK(starts_like_json_object(encoded("''")));
    CHECK(!starts_like_json_object(encoded("'s/{/x/'")));
}

TEST_CASE("a comment may hold any bytes, and end with a carriage return") {
    CHECK(one_line_json(parse_json("[1, // caf\xe9\n2, // x\r3 /***/]", "f")) == "[1, 2, 3]");
}

TEST_CASE("a hexadecimal number needs no quotes") {
    CHECK(one_line_json(parse_json(R"({"a": [0x1F, 0, 0XC5AC_CE55,], "0x1": 7} // 0x2)", "f")) ==
          R"({"a": ["0x1F", 0, "0XC5AC_CE55"], "0x1": 7})");
}

TEST_CASE("broken JSON is refused at the token that breaks it") {
    CHECK_THAT(syntax_error(""), StartsWith("f:1:1: broken JSON") && Contains("ends too soon"));
    CHECK_THAT(syntax_error("{\"a\": [1,\n"), StartsWith("f:2:1: ") && Contains("ends too soon"));
    CHECK_THAT(syntax_error("{\"a\": 1\n \"b\": 2}"), StartsWith("f:2:2: ") && Contains("a comma before this"));
    CHECK_THAT(syntax_error("[1, 2,,]"), StartsWith("f:1:7: ") && Contains("unexpected ','"));
    CHECK_THAT(syntax_error("{\"a\": [1,],\n \"b\":,}"), StartsWith("f:2:6: "));
    CHECK_THAT(syntax_error("[,]"), StartsWith("f:1:2: "));
    CHECK_THAT(syntax_error("{a: 1}"), StartsWith("f:1:2: ") && Contains("double quotes"));
    CHECK_THAT(syntax_error("[0x]"), StartsWith("f:1:2: "));
    CHECK_THAT(syntax_error("[0x10g]"), StartsWith("f:1:2: "));
    CHECK_THAT(syntax_error("{0x10: 1}"), StartsWith("f:1:2: "));
    CHECK_THAT(syntax_error("[1, \"a\n\"]"), StartsWith("f:1:5: ") && Contains("invalid string"));
    CHECK_THAT(syntax_error("[\"\xFF\"]"), StartsWith("f:1:2: ") && Contains("UTF-8"));
    CHECK_THAT(syntax_error(R"(["\udc00"])"), StartsWith("f:1:2: ") && Contains("no character"));
    CHECK_THAT(syntax_error("[1 true]"), StartsWith("f:1:4: ") && Contains("a comma before this"));
    CHECK(syntax_error("[1}") == "f:1:3: broken JSON: unexpected '}'; expected ']'");
    CHECK_THAT(syntax_error("[1, 64K]"), StartsWith("f:1:5: ") && Contains("double quotes"));
    CHECK_THAT(syntax_error("[1 /* a */ / 2]"), StartsWith("f:1:12: ") && Contains("comment"));
    CHECK_THAT(syntax_error("[1e999]"), StartsWith("f:1:2: ") && Contains("too large"));
    CHECK_THAT(syntax_error("{} {}"), StartsWith("f:1:4: "));
    CHECK_THAT(syntax_error(std::string_view("{}\0x", 4)), StartsWith("f:1:3: ") && Contains("zero byte"));
}

TEST_CASE("a duplicate key is refused with both places") {
    CHECK_THAT(syntax_error("{\"a\": 1,\n \"a\": 2}"), StartsWith("f:2:2: ") && Contains("also at f:1:2"));
    CHECK(syntax_error(R"({"a": {"a": 1}, "b": {"a": 1}})") == "accepted");
}

TEST_CASE("nesting and size have limits") {
    CHECK(syntax_error(std::string(max_json_depth, '[') + std::string(max_json_depth, ']')) == "accepted");
    CHECK_THAT(syntax_error(std::string(100'000, '[')), StartsWith("f:1:65: ") && Contains("64 levels"));
    std::string list = "[0";
    while (list.size() + 1 < max_json_tokens - 1) {
        list += ",0";
    }
    CHECK(syntax_error(list + ",]") == "accepted");
    CHECK_THAT(syntax_error(list + ",0]"), Contains("tokens"));
    CHECK_THAT(syntax_error(std::string(max_json_bytes + 1, ' ')), Contains("16 MiB"));
}

TEST_CASE("any text is parsed or refused as bad input") {
    const std::vector<std::string> pieces{"{",  "}",  "[",    "]", ",", ":",  "\"",          "\"k\"",
                                          "\\", "1",  "-",    "e", ".", "/",  "//",          "/*",
                                          "*/", "\n", "true", " ", "0", "\r", "\xEF\xBB\xBF"};
    CHECK(rc::check([&] {
        std::string text;
        for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) {
            text += piece;
            const std::string outcome = syntax_error(text);
            RC_ASSERT(outcome == "accepted" || outcome.starts_with("f:"));
        }
    }));
}

TEST_CASE("a file that cannot be read is named") {
    const ScratchDir folder;
    CHECK_THAT(refusal_of([&] { read_json(folder / "none"); }), Contains("none: cannot be read: No such file"));
    CHECK_THAT(refusal_of([&] { read_json(folder.path()); }), Contains("cannot be read: Is a directory"));
    write_file(folder / "long", std::string(10'000, ' ') + "7");
    CHECK(read_json(folder / "long").place().text() == (folder / "long:1:10001").string());
}

TEST_CASE("a value of the wrong kind says what is wanted") {
    const Json root = parse_json(" [3]", "f");
    CHECK(refusal_of([&] { root.members(); }) == "f:1:2: this is a list; write an object in { }");
    CHECK(refusal_of([&] { root.elements()[0].string(); }) ==
          "f:1:3: this is a number; write a string in double quotes");
}

TEST_CASE("an object reader refuses unknown keys, and suggests the nearest") {
    const Json root = parse_json(R"({"szie": 1})", "f");
    const auto with_keys = [&](const Names& keys) { return refusal_of([&] { ObjectReader(root, keys).get("base"); }); };
    CHECK(with_keys({"base", "size"}) == R"(f:1:2: unknown key "szie"; did you mean "size"?)");
    CHECK(with_keys({"base", "clock"}) == R"(f:1:2: unknown key "szie"; use one of: base, clock)");
    CHECK(with_keys({"base", "szie"}) == R"(f:1:1: this object has no "base"; add it)");
}

TEST_CASE("the nearest name forgives case, slips and abbreviations") {
    const Names names{"tmc_etf0", "tmc_etr0", "fifo_size"};
    CHECK(nearest_name("TMC_ETR0", names) == "tmc_etr0");
    CHECK(nearest_name("tmc_etr1", names) == "tmc_etr0");
    CHECK(nearest_name("fifo", names) == "fifo_size");
    CHECK(!nearest_name("memory", names));
}

TEST_CASE("a file must give a format that this release reads") {
    const auto outcome = [](std::string_view text) {
        return refusal_of([&] { check_format(parse_json(text, "f"), 2); });
    };
    CHECK(outcome(R"({"format": 1})") == "accepted");
    CHECK(outcome(R"({"format": 2})") == "accepted");
    CHECK_THAT(outcome(R"({"format": 3})"), StartsWith("f:1:12: ") && Contains("newer tracefab"));
    CHECK_THAT(outcome(R"({"format": 0})"), StartsWith("f:1:12: "));
    CHECK_THAT(outcome("{}"), StartsWith("f:1:1: ") && Contains(R"(add "format": 2)"));
}

TEST_CASE("the writer keeps order, escapes text and survives invalid UTF-8") {
    Json root = Json::object();
    root.add("z", std::uint64_t{18446744073709551615U}).add("a\n", "\"\\\x01\xFF\u00e9");
    root.add("list", Json::array().push(-1).push(0.25).push(false).push(std::nan(""))).add("none", Json::object());
    CHECK(json_text(root) ==
          "{\n  \"z\": 18446744073709551615,\n  \"a\\n\": \"\\\"\\\\\\u0001\uFFFD\u00e9\",\n"
          "  \"list\": [-1, 0.25, false, null],\n  \"none\": {}\n}\n");
}

TEST_CASE("a long list is written an element at a time, as the whole tree would be") {
    const std::size_t size = GENERATE(0, 1, 3);
    const auto element = [](std::size_t index) -> Json { return Json::object().add("index", index); };
    const auto around = [](const Json& list) -> Json {
        return Json::object().add("before", Json::object().add("a", Json::array())).add("list", list).add("after", 1);
    };
    Json whole = Json::array();
    for (std::size_t index = 0; index < size; ++index) {
        whole.push(element(index));
    }
    std::string text;
    const auto after_the_last_is_written = [&](std::size_t index) {
        CHECK((index == 0 || text.ends_with(std::to_string(index - 1) + "}")));
        return element(index);
    };
    stream_json(around(Json::array()), {"list", size, after_the_last_is_written},
                [&text](std::string_view piece) { text += piece; });
    CHECK(text == json_text(around(whole)));
}

}  // namespace
}  // namespace tracefab::test
