#include "fuzz/engine/mutator.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "config/json_syntax.hpp"
#include "config/json_writer.hpp"
#include "fuzz/targets/parts.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace tracefab::fuzz {
namespace {

std::string changed_bytes(std::string bytes) {
    constexpr std::size_t room_to_grow = 64;
    const std::size_t size = bytes.size();
    bytes.resize(size + room_to_grow);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
    return bytes;
}

bool is_container(const Json& value) {
    return value.kind() == Json::Kind::Array || value.kind() == Json::Kind::Object;
}

/// The elements of a list have no key.
std::vector<JsonMember> children_of(const Json& value) {
    if (value.kind() != Json::Kind::Array) {
        return is_container(value) ? value.members() : std::vector<JsonMember>{};
    }
    std::vector<JsonMember> children;
    for (const Json& element : value.elements()) {
        children.push_back({.value = element});
    }
    return children;
}

Json container_of(Json::Kind kind, std::vector<JsonMember> children) {
    Json value(kind, "");
    for (JsonMember& child : children) {
        kind == Json::Kind::Array ? value.push(std::move(child.value)) : value.add(child.key, std::move(child.value));
    }
    return value;
}

void list_values(const JsonMember& member, std::vector<JsonMember>& all) {
    all.push_back(member);
    for (const JsonMember& child : children_of(member.value)) {
        list_values(child, all);
    }
}

}  // namespace

Mutator::Mutator(Target::Shape shape, const Texts& seeds) : shape_(shape) {
    for (const std::string& seed : shape == Target::Shape::Json ? seeds : Texts{}) {
        list_values({.value = parse_json(seed, "a seed")}, donors_);
    }
}

std::string Mutator::changed(const std::string& input, unsigned seed) {
    random_.seed(seed);
    if (shape_ == Target::Shape::Plain || below(16) == 0) {
        return changed_bytes(input);
    }
    if (shape_ == Target::Shape::Parts) {
        return changed_part(input);
    }
    try {
        // Every value but the whole follows a comma or a bracket.
        std::size_t skipped = below(1 + std::ranges::count_if(input, [](char letter) {
                                        return letter == ',' || letter == '[' || letter == '{';
                                    }));
        return one_line_json(changed_tree(parse_json(input, "input"), skipped));
    } catch (const InputError&) {
        return changed_bytes(input);
    }
}

std::string Mutator::changed_part(const std::string& input) {
    Texts parts = split_parts(input);
    std::string& part = parts[below(parts.size())];
    // In a binary file, most changes of length only shift every field after them.
    const bool keeps_length = part.find('\0') != std::string::npos && below(4) != 0;
    const std::string original = std::exchange(part, changed_bytes(part));
    for (unsigned tries = 0; keeps_length && part.size() != original.size() && tries < 8; ++tries) {
        part = changed_bytes(original);
    }
    return join_parts(parts);
}

Json Mutator::changed_tree(const Json& value, std::size_t& skipped) {
    if (skipped-- == 0) {
        return changed_value(value);
    }
    std::vector<JsonMember> children = children_of(value);
    for (JsonMember& child : children) {
        child.value = changed_tree(child.value, skipped);
    }
    return is_container(value) ? container_of(value.kind(), std::move(children)) : value;
}

Json Mutator::changed_value(const Json& value) {
    static constexpr std::array edges{"0",     "1",          "2",          "64",        "4096",
                                      "65536", "0xFFFFFFFF", "4294967296", "1000000 s", "0xFFFFFFFFFFFFF000",
                                      "1 ps",  "0.999",      "",           "1e19",      "18446744073709551615"};
    if (below(4) == 0) {
        return donors_[below(donors_.size())].value;
    }
    if (is_container(value)) {
        return changed_container(value);
    }
    return below(2) == 0 || value.kind() == Json::Kind::Null ? edges.at(below(edges.size()))
                                                             : changed_bytes(value.scalar());
}

Json Mutator::changed_container(const Json& value) {
    std::vector<JsonMember> children = children_of(value);
    if (children.empty() || below(2) == 0) {
        const JsonMember added =
            children.empty() || below(2) == 0 ? donors_[below(donors_.size())] : children[below(children.size())];
        std::erase_if(children, [&](const JsonMember& child) { return !child.key.empty() && child.key == added.key; });
        children.insert(children.begin() + static_cast<std::ptrdiff_t>(below(children.size() + 1)), added);
    } else if (const auto chosen = children.begin() + static_cast<std::ptrdiff_t>(below(children.size()));
               chosen->key.empty() || below(2) == 0) {
        children.erase(chosen);
    } else {
        chosen->key = changed_bytes(chosen->key);
    }
    return container_of(value.kind(), std::move(children));
}

}  // namespace tracefab::fuzz
