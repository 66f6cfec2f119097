#include "config/json_writer.hpp"

#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "text/names.hpp"

namespace tracefab {
namespace {

constexpr std::size_t longest_one_liner = 90;

bool is_container(const Json& value) {
    return value.kind() == Json::Kind::Array || value.kind() == Json::Kind::Object;
}

std::string indented_text(const Json& value, const std::string& indent);

std::string container_text(const Json& value, const std::string& indent) {
    const std::string inner = indent + "  ";
    std::vector<std::string> items;
    std::size_t length = 0;
    bool nested = false;
    const auto add = [&](const std::string& label, const Json& item) {
        items.push_back(label + indented_text(item, inner));
        length += items.back().size() + 2;
        nested = nested || is_container(item);
    };
    const bool is_array = value.kind() == Json::Kind::Array;
    if (is_array) {
        for (const Json& element : value.elements()) {
            add("", element);
        }
    } else {
        for (const JsonMember& member : value.members()) {
            add(json_string(member.key) + ": ", member.value);
        }
    }

    const bool one_line = !nested && length <= longest_one_liner;
    std::string text = is_array ? "[" : "{";
    std::string separator = one_line ? "" : "\n" + inner;
    const std::string between = one_line ? ", " : ",\n" + inner;
    for (const std::string& item : items) {
        text.append(std::exchange(separator, between)).append(item);
    }
    return text + (one_line ? "" : "\n" + indent) + (is_array ? "]" : "}");
}

std::string indented_text(const Json& value, const std::string& indent) {
    if (is_container(value)) {
        return container_text(value, indent);
    }
    if (value.kind() == Json::Kind::String) {
        return json_string(value.string());
    }
    return value.kind() == Json::Kind::Null ? "null" : value.scalar();
}

}  // namespace

std::string json_text(const Json& value) {
    return indented_text(value, "") + "\n";
}

std::string one_line_json(const Json& value) {
    std::vector<std::string> items;
    switch (value.kind()) {
        case Json::Kind::Null: return "null";
        case Json::Kind::String: return json_string(value.string());
        case Json::Kind::Array:
            for (const Json& element : value.elements()) {
                items.push_back(one_line_json(element));
            }
            return fmt::format("[{}]", fmt::join(items, ", "));
        case Json::Kind::Object:
            for (const JsonMember& member : value.members()) {
                items.push_back(json_string(member.key) + ": " + one_line_json(member.value));
            }
            return fmt::format("{{{}}}", fmt::join(items, ", "));
        default: return value.scalar();
    }
}

void stream_json(const Json& object, const LongList& list, const std::function<void(std::string_view)>& write) {
    std::string separator = "{\n  ";
    for (const JsonMember& member : object.members()) {
        write(std::exchange(separator, ",\n  ") + json_string(member.key) + ": ");
        if (member.key != list.key) {
            write(indented_text(member.value, "  "));
            continue;
        }
        for (std::size_t index = 0; index < list.size; ++index) {
            write((index == 0 ? "[\n    " : ",\n    ") + indented_text(list.element(index), "    "));
        }
        write(list.size == 0 ? "[]" : "\n  ]");
    }
    write("\n}\n");
}

}  // namespace tracefab
