#include "config/json_syntax.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <utility>

// RapidJSON 1.1 adds to a null pointer when its stack is empty.
#ifdef __clang__
#pragma clang attribute push(__attribute__((no_sanitize("pointer-overflow"))), apply_to = function)
#endif
#include <rapidjson/reader.h>
#ifdef __clang__
#pragma clang attribute pop
#endif

#include "text/names.hpp"
#include "text/utf8.hpp"

namespace tracefab {
namespace {

constexpr std::string_view not_a_value = "this is not a JSON value; put keys and text in double quotes";

bool is_one_of(unsigned unit, std::string_view letters) {
    return unit < 0x80 && letters.find(static_cast<char>(unit)) != std::string_view::npos;
}

/// RapidJSON's stream of text, which also knows where the parser's latest token starts.
class PlacedStream {
public:
    using Ch = unsigned;

    PlacedStream(std::string_view bytes, const std::string& source)
        : bytes_(bytes.data(), bytes.size()), text_(bytes_), file_(source) {}

    Place token_place() const { return file_.at(token_.line, token_.column); }
    Ch token_start() const { return token_.first; }
    /// The parser takes a zero for the end of the text.
    void refuse_zero() const {
        if (Peek() == 0 && bytes_.Tell() < bytes_.size_) {
            throw file_.at(line_, column_).error("a zero byte is not JSON; save the file as UTF-8 text");
        }
    }

    // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
    /// The parser ends a comment only at a line feed.
    Ch Peek() const { return text_.Peek() == '\r' ? '\n' : text_.Peek(); }
    Ch Take() {
        const Ch seen = Peek();
        const Ch unit = text_.Take();
        if (unit == '\n') {
            ++line_;
            column_ = 1;
        } else if (text_.GetType() == rapidjson::kUTF8 ? !continues_a_character(static_cast<char>(unit))
                                                       : !utf8::internal::is_trail_surrogate(unit)) {
            ++column_;
        }
        return seen;
    }
    std::size_t Tell() const { return text_.Tell(); }
    rapidjson::UTFType GetType() const { return text_.GetType(); }
    // Only for parsing in place.
    void Put(Ch unit) { text_.Put(unit); }
    Ch* PutBegin() { return text_.PutBegin(); }
    std::size_t PutEnd(Ch* begin) { return text_.PutEnd(begin); }

    /// The parser calls this before each token and each comment.
    friend void SkipWhitespace(PlacedStream& stream) {
        rapidjson::SkipWhitespace(stream);
        stream.token_ = {stream.line_, stream.column_, stream.Peek()};
        if (!is_one_of(stream.Peek(), "/") && stream.Peek() != 0 && ++stream.tokens_ > max_json_tokens) {
            throw stream.file_.error(fmt::format("has more than {} tokens, which is the limit", max_json_tokens));
        }
    }
    // NOLINTEND(readability-identifier-naming)

private:
    struct Token {
        std::uint32_t line = 1;
        std::uint32_t column = 1;
        Ch first = 0;
    };

    rapidjson::MemoryStream bytes_;
    rapidjson::AutoUTFInputStream<Ch, rapidjson::MemoryStream> text_;
    Place file_;
    std::uint32_t line_ = 1;
    std::uint32_t column_ = 1;
    Token token_;
    std::size_t tokens_ = 0;
};

InputError broken_json(const PlacedStream& stream, std::string_view cause) {
    return stream.token_place().error(fmt::format("broken JSON: {}", cause));
}

std::string syntax_cause(rapidjson::ParseErrorCode code, const PlacedStream& stream) {
    using namespace rapidjson;
    const unsigned first = stream.token_start();
    const auto unexpected = [first](std::string_view expected, std::string_view other_starts = "") {
        return is_one_of(first, "{}[],:\"0123456789") || is_one_of(first, other_starts)
                   ? fmt::format("unexpected '{}'; expected {}", static_cast<char>(first), expected)
                   : std::string(not_a_value);
    };
    const std::string or_comma = is_one_of(first, "]}") ? "" : ", or a comma before this";
    if (stream.Peek() == 0 && code != kParseErrorStringInvalidEncoding) {
        return "the text ends too soon; complete it, and close every bracket and comment";
    }
    switch (code) {
        case kParseErrorDocumentRootNotSingular: return "there is more after the end of the value; remove it";
        case kParseErrorObjectMissName: return unexpected("a key in double quotes");
        case kParseErrorObjectMissColon: return unexpected("':'", "-tfn");
        case kParseErrorObjectMissCommaOrCurlyBracket: return unexpected("'}'" + or_comma, "-tfn");
        case kParseErrorArrayMissCommaOrSquareBracket: return unexpected("']'" + or_comma, "-tfn");
        case kParseErrorStringEscapeInvalid:
            return R"(invalid string: close it on its line, and write \\ for a backslash and \t for a tab)";
        case kParseErrorStringUnicodeEscapeInvalidHex:
        case kParseErrorStringUnicodeSurrogateInvalid: return R"(invalid string: a \u in it names no character)";
        case kParseErrorStringInvalidEncoding: return "invalid string: a character is damaged; save the file as UTF-8";
        case kParseErrorNumberTooBig: return "the number is too large";
        case kParseErrorNumberMissFraction:
        case kParseErrorNumberMissExponent: return "invalid number: a digit is missing";
        case kParseErrorUnspecificSyntaxError: return "invalid comment: start it with // or /*";
        default: return unexpected("a value");
    }
}

class TreeBuilder : public rapidjson::BaseReaderHandler<> {
public:
    explicit TreeBuilder(PlacedStream& stream) : stream_(stream) {}

    Json take_root() { return std::move(root_); }

    // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
    bool Null() { return scalar(Json::Kind::Null, ""); }
    bool Bool(bool value) { return scalar(Json::Kind::Boolean, value ? "true" : "false"); }
    bool String(const char* text, std::size_t size, bool /*copy*/) {
        return scalar(Json::Kind::String, checked({text, size}));
    }
    bool StartObject() { return open(Json::Kind::Object); }
    bool EndObject(std::size_t /*size*/) { return close(); }
    bool StartArray() { return open(Json::Kind::Array); }
    bool EndArray(std::size_t /*size*/) { return close(); }

    /// Of a hexadecimal number, the parser has read just the zero.
    bool RawNumber(const char* text, std::size_t size, bool /*copy*/) {
        std::string number(text, size);
        const bool is_hexadecimal = number == "0" && is_one_of(stream_.Peek(), "xX");
        while (is_hexadecimal && is_one_of(stream_.Peek(), number == "0" ? "xX" : "0123456789abcdefABCDEF_")) {
            number += static_cast<char>(stream_.Take());
        }
        if ((is_hexadecimal && number.size() == 2) ||
            (stream_.Peek() != 0 && !is_one_of(stream_.Peek(), "{}[],:/\" \t\n"))) {
            throw broken_json(stream_, not_a_value);
        }
        return scalar(is_hexadecimal ? Json::Kind::String : Json::Kind::Number, number == "-0" ? "0" : number);
    }

    bool Key(const char* text, std::size_t size, bool /*copy*/) {
        Container& object = open_.back();
        object.key = checked({text, size});
        if (const auto [first, is_new] = object.keys.emplace(object.key, stream_.token_place()); !is_new) {
            throw stream_.token_place().error(fmt::format("the key {} is also at {}; remove or rename one",
                                                          in_quotes(object.key), first->second.text()));
        }
        return true;
    }
    // NOLINTEND(readability-identifier-naming)

private:
    struct Container {
        Json value;
        std::string key;  ///< Of the member being read.
        std::map<std::string, Place> keys;
    };

    /// The parser lets the second half of a surrogate pair stand alone.
    std::string checked(std::string text) const {
        if (!utf8::is_valid(text.begin(), text.end())) {
            throw broken_json(stream_, R"(invalid string: a \u in it names no character)");
        }
        return text;
    }

    bool scalar(Json::Kind kind, std::string text) { return store({kind, std::move(text), stream_.token_place()}); }

    bool open(Json::Kind kind) {
        const Place place = stream_.token_place();
        if (open_.size() == max_json_depth) {
            throw place.error(fmt::format("nested more than {} levels deep, which is the limit", max_json_depth));
        }
        open_.push_back({.value = {kind, "", place}});
        return true;
    }

    bool close() {
        Json value = std::move(open_.back().value);
        open_.pop_back();
        return store(std::move(value));
    }

    bool store(Json value) {
        if (open_.empty()) {
            root_ = std::move(value);
        } else if (Container& parent = open_.back(); parent.value.kind() == Json::Kind::Array) {
            parent.value.push(std::move(value));
        } else {
            parent.value.add(parent.key, std::move(value), parent.keys.at(parent.key));
        }
        return true;
    }

    PlacedStream& stream_;
    std::vector<Container> open_;
    Json root_;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
    using namespace rapidjson;
    if (text.size() > max_json_bytes) {
        throw InputError(source, fmt::format("is larger than {} MiB, which is the limit", max_json_bytes >> 20U));
    }
    PlacedStream stream(text, source);
    TreeBuilder builder(stream);
    const ParseResult result =
        GenericReader<AutoUTF<PlacedStream::Ch>, UTF8<>>()
            .Parse<kParseCommentsFlag | kParseTrailingCommasFlag | kParseNumbersAsStringsFlag>(stream, builder);
    stream.refuse_zero();
    if (result.IsError()) {
        throw broken_json(stream, syntax_cause(result.Code(), stream));
    }
    return builder.take_root();
}

Json read_json(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    std::string text;
    std::array<char, 4096> chunk{};
    while (file && text.size() <= max_json_bytes) {  // In pieces, since a pipe has no size to ask for.
        file.read(chunk.data(), chunk.size());
        text.append(chunk.data(), file.gcount());
    }
    if (!file.is_open() || file.bad()) {
        throw InputError(path.string(), fmt::format("cannot be read: {}", std::strerror(errno)));
    }
    return parse_json(text, path.string());
}

bool starts_like_json_object(std::string_view start) {
    PlacedStream stream(start, "");
    SkipWhitespace(stream);
    return is_one_of(stream.Peek(), "{/");
}

}  // namespace tracefab
