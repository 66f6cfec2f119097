#include "config/json_syntax.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "config/json_tokens.hpp"
#include "text/names.hpp"

namespace tracefab {
namespace {

/// The library's explanation, without its own position and its quotation of the text.
std::string library_reason(std::string_view message) {
    const std::size_t dash = message.find(" - ");
    if (dash == std::string_view::npos) {
        return "the number is too large";
    }
    message.remove_prefix(dash + 3);
    return std::string(message.substr(0, message.find("; last read")));
}

std::string syntax_cause(char current, const std::string& reason) {
    if (current == '\0') {
        return "the text ends too soon; complete it, and close every bracket and comment";
    }
    if (reason.starts_with("invalid literal")) {
        return "this is not a JSON value; put keys and text in double quotes";
    }
    if ((reason.ends_with("expected '}'") || reason.ends_with("expected ']'")) && current != '}' && current != ']') {
        return reason + ", or a comma before this";
    }
    return reason;
}

/// Each event of the parser uses up one token other than a comma or colon, which is how it gets its place.
class TreeBuilder final : public nlohmann::json_sax<nlohmann::json> {
public:
    TreeBuilder(std::string_view text, const std::string& source)
        : text_(text), file_(source), tokens_(locate_tokens(text, file_)) {}

    /// What the library accepts: a blank for each trailing comma, and 0 for each hexadecimal number.
    std::string strict_text() const {
        std::string text(text_);
        const auto is_one_of = [](char letter, std::string_view set) {
            return set.find(letter) != std::string_view::npos;
        };
        for (std::size_t index = 1; index + 1 < tokens_.size(); ++index) {
            if (tokens_[index].first == ',' && is_one_of(tokens_[index + 1].first, "]}") &&
                !is_one_of(tokens_[index - 1].first, "[{,:")) {
                text[tokens_[index].offset] = ' ';
            }
        }
        for (const JsonToken& token : tokens_) {
            if (const std::size_t length = hexadecimal_at(token).size(); length != 0) {
                text.replace(token.offset + 1, length - 1, length - 1, ' ');
            }
        }
        return text;
    }
    Json take_root() { return std::move(root_); }

    bool null() override { return scalar(Json::Kind::Null, ""); }
    bool boolean(bool value) override { return scalar(Json::Kind::Boolean, value ? "true" : "false"); }
    bool number_integer(std::int64_t value) override { return scalar(Json::Kind::Number, std::to_string(value)); }
    bool number_unsigned(std::uint64_t value) override {
        const std::string_view hexadecimal = hexadecimal_at(next_token());
        return hexadecimal.empty() ? scalar(Json::Kind::Number, std::to_string(value))
                                   : scalar(Json::Kind::String, std::string(hexadecimal));
    }
    bool number_float(double /*value*/, const std::string& text) override { return scalar(Json::Kind::Number, text); }
    bool string(std::string& value) override { return scalar(Json::Kind::String, std::move(value)); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(Json::Kind::Object); }
    bool end_object() override { return close(); }
    bool start_array(std::size_t /*size*/) override { return open(Json::Kind::Array); }
    bool end_array() override { return close(); }

    bool key(std::string& name) override {
        Container& object = open_.back();
        const Place place = next_place();
        const auto [first, is_new] = object.keys.emplace(name, place);
        if (!is_new) {
            throw place.error(
                fmt::format("the key {} is also at {}; remove or rename one", in_quotes(name), first->second.text()));
        }
        object.key = std::move(name);
        return true;
    }

    bool parse_error(std::size_t bytes_read, const std::string& /*token*/,
                     const nlohmann::detail::exception& error) override {
        const auto after = std::partition_point(tokens_.begin() + 1, tokens_.end(),
                                                [&](const JsonToken& token) { return token.offset < bytes_read; });
        const auto token = after - 1;
        throw file_.at(token->line, token->column)
            .error("broken JSON: " + syntax_cause(token->first, library_reason(error.what())));
    }

private:
    struct Container {
        Json value;
        std::string key;  ///< Of the member being read.
        std::map<std::string, Place> keys;
    };

    /// Empty if the token is no such number.
    std::string_view hexadecimal_at(const JsonToken& token) const {
        const std::string_view rest = text_.substr(token.offset);
        if (!rest.starts_with("0x") && !rest.starts_with("0X")) {
            return {};
        }
        const std::string_view number = rest.substr(0, rest.find_first_not_of("0123456789abcdefABCDEF_", 2));
        return number.size() > 2 ? number : "";
    }

    const JsonToken& next_token() {
        while (tokens_[next_].first == ',' || tokens_[next_].first == ':') {
            ++next_;
        }
        return tokens_[next_];
    }

    Place next_place() {
        const JsonToken& token = next_token();
        next_ = std::min(next_ + 1, tokens_.size() - 1);
        return file_.at(token.line, token.column);
    }

    bool scalar(Json::Kind kind, std::string text) { return store({kind, std::move(text), next_place()}); }

    bool open(Json::Kind kind) {
        const Place place = next_place();
        if (open_.size() == max_json_depth) {
            throw place.error(fmt::format("nested more than {} levels deep, which is the limit", max_json_depth));
        }
        open_.push_back({.value = {kind, "", place}});
        return true;
    }

    bool close() {
        next_place();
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

    std::string_view text_;
    Place file_;
    std::vector<JsonToken> tokens_;
    std::size_t next_ = 0;
    std::vector<Container> open_;
    Json root_;
};

/// The text begins with a byte order mark.
std::string from_utf16(std::string text, const std::string& source) {
    std::string converted(2 * text.size(), '\0');
    char* in = text.data();
    char* out = converted.data();
    std::size_t in_left = text.size();
    std::size_t out_left = converted.size();
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    if (in_left != 0) {
        throw InputError(source, fmt::format("is broken UTF-16 at byte {}; save it again", text.size() - in_left));
    }
    converted.resize(converted.size() - out_left);
    return converted;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
    static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.size() > max_json_bytes) {
        throw InputError(source, fmt::format("is larger than {} MiB, which is the limit", max_json_bytes >> 20U));
    }
    const bool is_utf16 = text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF");
    const std::string converted = is_utf16 ? from_utf16(std::string(text), source) : "";
    text = is_utf16 ? converted : text;
    if (text.starts_with(byte_order_mark)) {
        text.remove_prefix(byte_order_mark.size());
    }
    TreeBuilder builder(text, source);
    nlohmann::json::sax_parse(builder.strict_text(), &builder, nlohmann::json::input_format_t::json,
                              /*strict=*/true, /*ignore_comments=*/true);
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

std::string json_string(std::string_view text) {
    return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace tracefab
