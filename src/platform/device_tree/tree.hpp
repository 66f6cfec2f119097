// A compiled device tree as plain nodes. Only tree.cpp knows libfdt. Every fault is an InputError.
#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/place.hpp"
#include "host/binary_file.hpp"

namespace tracefab::dt {

class Tree;

enum class Phandle : std::uint32_t {};
using Cells = std::vector<std::uint32_t>;

/// The number that cells spell, the most significant first. Only the last two count.
std::uint64_t number_in(std::span<const std::uint32_t> cells);

struct Node {
    const Tree* tree = nullptr;
    const Node* parent = nullptr;
    std::string_view name;  ///< With its unit address. It is printable ASCII.
    std::vector<const Node*> children;
    std::map<std::string_view, ByteView> properties;

    std::string path() const;
    /// Without the unit address.
    std::string_view base_name() const { return name.substr(0, name.find('@')); }
    Place place() const;
    InputError error(const std::string& cause) const { return place().error(cause); }

    const Node* child(std::string_view child_name) const;
    bool has(std::string_view property) const { return properties.contains(property); }

    // These are empty if the property is absent, and throw if it has another shape.
    std::vector<std::string_view> strings(std::string_view property) const;
    std::string_view first_string(std::string_view property) const;
    Cells cells(std::string_view property) const;
    std::optional<std::uint32_t> cell(std::string_view property) const;
    /// The node that a property of one phandle names.
    const Node* reference(std::string_view property) const;
    /// The node of a phandle that was found in the property.
    const Node& resolve(Phandle phandle, std::string_view property) const;

    /// By its own status, whatever its parents' is.
    bool is_okay() const;
};

class Tree {
public:
    explicit Tree(std::filesystem::path file);
    Tree(const Tree&) = delete;
    Tree& operator=(const Tree&) = delete;

    const std::filesystem::path& file() const { return file_; }
    InputError error(const std::string& cause) const { return {file_.string(), cause}; }
    const Node& root() const { return nodes_.front(); }
    /// In the file's order.
    const std::deque<Node>& nodes() const { return nodes_; }
    const Node* find(Phandle phandle) const;
    /// The `reg` of the CPU that the header says boots.
    std::uint32_t boot_cpu() const;

private:
    void read_nodes();
    Node& add_node(int offset, Node* parent);
    void add_property(int offset, int end, Node& node) const;
    void index_phandles();
    InputError damage(int offset, std::string_view what) const;

    std::filesystem::path file_;
    Bytes blob_;
    std::deque<Node> nodes_;
    std::map<Phandle, const Node*> by_phandle_;
};

}  // namespace tracefab::dt
