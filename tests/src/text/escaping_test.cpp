#include "support/catch.hpp"
#include "text/names.hpp"
#include "text/xml_text.hpp"

namespace tracefab::test {
namespace {

TEST_CASE("a JSON string escapes what RFC 8259 says it must, and no more") {
    CHECK(json_string("\"\\/\b\f\n\r\t\x1b\x7f\u00e9\xe2\x82") ==
          "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u001b\x7f\u00e9\ufffd\"");
}

TEST_CASE("XML gets entities, and a mark for whatever it cannot hold") {
    CHECK(xml_text("<a&\"\n\U0001f600\x01|\xff|\xef\xbf\xbf") == "&lt;a&amp;&quot;\n\U0001f600\ufffd|\ufffd|\ufffd");
    CHECK(xml_attribute("\n") == "&#10;");
}

}  // namespace
}  // namespace tracefab::test
