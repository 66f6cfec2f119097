#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tracefab::decode {

/// Counts instructions by call stack. A stack is a node, so that one more frame costs the same at any depth.
class StackTree {
public:
    enum class Name : std::uint32_t {};
    enum class Node : std::uint32_t { Root };

    /// Takes any bytes, and replaces those that would break a folded line.
    Name name(std::string text);
    Node child(Node parent, Name name);
    Name name_of(Node node) const;
    void count(Node node, std::uint64_t instructions);

    /// Gives each stack that has a count, as "OUTER;INNER", in the order of the frames' names.
    void fold(const std::function<void(std::string_view stack, std::uint64_t count)>& take) const;

private:
    struct Entry {
        Name name{};
        std::uint64_t count = 0;
        std::vector<Node> children;
    };

    std::vector<std::string> texts_{""};
    std::unordered_map<std::string, Name> names_;
    std::vector<Entry> entries_ = std::vector<Entry>(1);
    std::unordered_map<std::uint64_t, Node> by_parent_and_name_;
};

}  // namespace tracefab::decode
