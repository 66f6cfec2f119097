// A JSON tree that keeps its order and knows where each part was written. Reports are built as one too.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "config/place.hpp"

namespace tracefab {

struct JsonMember;

class Json {
public:
    enum class Kind : std::uint8_t { Null, Boolean, Number, String, Array, Object };

    Json();
    /// `text` is a string's content, or a number or boolean as JSON spells it.
    Json(Kind kind, std::string text, Place place = {});

    // These are implicit, so that add() and push() take plain values.
    Json(bool value);
    template <std::integral Number>
    Json(Number value);
    /// Null unless it is finite.
    Json(double value);
    Json(std::string value);
    Json(std::string_view value);
    Json(const char* value);

    static Json array();
    /// Of the elements, or of what `make` gives for each.
    template <typename Elements, typename Make = std::identity>
    static Json array_of(const Elements& elements, Make make = {});
    static Json object();
    /// The text of a command-line flag, to be read like a string from a file.
    static Json from_flag(std::string flag, std::string text);

    /// Appends to an array.
    Json& push(Json element);
    /// Appends to an object, which must not have the key yet.
    Json& add(std::string_view key, Json value, Place key_place = {});

    Kind kind() const { return kind_; }
    const Place& place() const { return place_; }
    InputError error(const std::string& cause) const { return place_.error(cause); }

    // Each of these throws InputError if the value is of another kind.
    bool boolean() const;
    const std::string& string() const;
    /// A string's content, or a number or boolean as it was written.
    const std::string& scalar() const;
    const std::vector<Json>& elements() const;
    const std::vector<JsonMember>& members() const;
    /// Null if the object has no such key.
    const Json* find(std::string_view key) const;

private:
    void require(bool right_kind, std::string_view wanted) const;

    Kind kind_ = Kind::Null;
    std::string text_;
    std::vector<Json> elements_;
    std::vector<JsonMember> members_;
    Place place_;
};

struct JsonMember {
    std::string key;
    Place place;  ///< Of the key.
    Json value;
};

/// A number without an exponent, or null if it is not finite. Beyond the usual places lies only the phase of clocks.
Json ratio_json(double value, int places = 4);

// Not in the class, where JsonMember is incomplete.
template <std::integral Number>
Json::Json(Number value) : Json(Kind::Number, std::to_string(value)) {}

template <typename Elements, typename Make>
Json Json::array_of(const Elements& elements, Make make) {
    Json list = array();
    for (const auto& element : elements) {
        list.push(std::invoke(make, element));
    }
    return list;
}

}  // namespace tracefab
