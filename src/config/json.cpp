#include "config/json.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "text/wording.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

Json::Json() = default;

Json::Json(Kind kind, std::string text, Place place) : kind_(kind), text_(std::move(text)), place_(std::move(place)) {}

Json::Json(bool value) : Json(Kind::Boolean, value ? "true" : "false") {}

Json::Json(double value) {
    if (std::isfinite(value)) {
        kind_ = Kind::Number;
        text_ = fmt::format("{}", value);
    }
}

Json::Json(std::string value) : Json(Kind::String, std::move(value)) {}

Json::Json(std::string_view value) : Json(std::string(value)) {}

Json::Json(const char* value) : Json(std::string(value)) {}

Json Json::array() {
    return {Kind::Array, ""};
}

Json Json::object() {
    return {Kind::Object, ""};
}

Json Json::from_flag(std::string flag, std::string text) {
    return {Kind::String, std::move(text), Place(std::move(flag))};
}

Json& Json::push(Json element) {
    elements_.push_back(std::move(element));
    return *this;
}

Json& Json::add(std::string_view key, Json value, Place key_place) {
    members_.push_back({std::string(key), std::move(key_place), std::move(value)});
    return *this;
}

bool Json::boolean() const {
    require(kind_ == Kind::Boolean, "true or false");
    return text_ == "true";
}

const std::string& Json::string() const {
    require(kind_ == Kind::String, "a string in double quotes");
    return text_;
}

const std::string& Json::scalar() const {
    require(kind_ == Kind::String || kind_ == Kind::Number || kind_ == Kind::Boolean, "a single value");
    return text_;
}

const std::vector<Json>& Json::elements() const {
    require(kind_ == Kind::Array, "a list in [ ]");
    return elements_;
}

const std::vector<JsonMember>& Json::members() const {
    require(kind_ == Kind::Object, "an object in { }");
    return members_;
}

const Json* Json::find(std::string_view key) const {
    for (const JsonMember& member : members()) {
        if (member.key == key) {
            return &member.value;
        }
    }
    return nullptr;
}

void Json::require(bool right_kind, std::string_view wanted) const {
    static constexpr std::array kinds{"null", "a boolean", "a number", "a string", "a list", "an object"};
    if (!right_kind) {
        throw error(fmt::format("this is {}; write {}", kinds.at(raw(kind_)), wanted));
    }
}

Json ratio_json(double value, int places) {
    return std::isfinite(value) ? Json(Json::Kind::Number, decimal_text(value, places)) : Json();
}

}  // namespace tracefab
