#include "decode/stacks/stack_tree.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab::decode {
namespace {

std::string fit_for_folding(std::string text) {
    std::ranges::replace(text, ';', ':');
    std::ranges::replace_if(
        text, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    // Tools would take a last word of digits for a second count.
    if (const std::size_t last = text.find_last_not_of("0123456789."); last != std::string::npos && text[last] == ' ') {
        text[last] = '_';
    }
    return text;
}

}  // namespace

StackTree::Name StackTree::name(std::string text) {
    const auto [entry, is_new] = names_.try_emplace(fit_for_folding(std::move(text)), static_cast<Name>(texts_.size()));
    if (is_new) {
        texts_.push_back(entry->first);
    }
    return entry->second;
}

StackTree::Node StackTree::child(Node parent, Name name) {
    const std::uint64_t key = std::uint64_t{raw(parent)} << std::numeric_limits<std::uint32_t>::digits | raw(name);
    const auto [entry, is_new] = by_parent_and_name_.try_emplace(key, static_cast<Node>(entries_.size()));
    if (is_new) {
        entries_[raw(parent)].children.push_back(entry->second);
        entries_.push_back({.name = name});
    }
    return entry->second;
}

StackTree::Name StackTree::name_of(Node node) const {
    return entries_[raw(node)].name;
}

void StackTree::count(Node node, std::uint64_t instructions) {
    entries_[raw(node)].count += instructions;
}

void StackTree::fold(const std::function<void(std::string_view, std::uint64_t)>& take) const {
    const auto text_of = [this](Node node) -> const std::string& { return texts_[raw(name_of(node))]; };
    std::string stack;
    // Each with the length of its parent's text. The next is last.
    std::vector<std::pair<Node, std::size_t>> waiting{{Node::Root, 0}};
    while (!waiting.empty()) {
        const auto [node, length] = waiting.back();
        waiting.pop_back();
        stack.resize(length);
        stack.append(length != 0 ? ";" : "").append(text_of(node));
        const Entry& entry = entries_[raw(node)];
        if (entry.count != 0) {
            take(stack, entry.count);
        }
        std::vector<Node> children = entry.children;
        std::ranges::sort(children, std::greater{}, text_of);
        for (const Node child : children) {
            waiting.emplace_back(child, stack.size());
        }
    }
}

}  // namespace tracefab::decode
