#include "platform/device_tree/tree.hpp"

#include <fmt/core.h>
#include <libfdt.h>

#include <algorithm>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab::dt {
namespace {

constexpr std::uint64_t largest_blob = 16 * mebibyte;
constexpr std::size_t deepest_nesting = 64;
constexpr std::size_t longest_name = 255;
/// Older versions store whole paths as names, and libfdt does not read them safely.
constexpr std::uint32_t oldest_version = 16;

bool is_sound_name(std::string_view name) {
    return !name.empty() && name.size() <= longest_name &&
           std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~' && letter != '/'; });
}

Bytes read_blob(const std::filesystem::path& path) {
    FileReader file(path);
    fdt_header header{};
    file.read_into({reinterpret_cast<std::uint8_t*>(&header), std::min<std::size_t>(sizeof header, file.size())});
    if (fdt_magic(&header) != FDT_MAGIC) {
        throw InputError(path.string(), "is not a compiled device tree; make one with `dtc -O dtb -o board.dtb`");
    }
    const std::uint64_t size = std::max<std::uint64_t>(fdt_totalsize(&header), sizeof header);
    file.seek(size);
    if (size > largest_blob) {
        throw InputError(path.string(), fmt::format("is too large; the limit is {} MiB", largest_blob / mebibyte));
    }
    if (fdt_version(&header) < oldest_version) {
        throw InputError(path.string(), fmt::format("has version {}, so it is damaged or too old; compile it again",
                                                    fdt_version(&header)));
    }
    file.seek(0);
    Bytes blob = file.read(size);
    if (const int fault = fdt_check_header(blob.data())) {
        throw error_at(path, 0, fmt::format("the header is damaged ({})", fdt_strerror(fault)));
    }
    if (fdt_off_dt_struct(&header) % FDT_TAGSIZE != 0) {
        throw error_at(path, 0, "the header is damaged (its nodes are unaligned)");
    }
    return blob;
}

ByteView value_of(const Node& node, std::string_view property) {
    const auto found = node.properties.find(property);
    return found == node.properties.end() ? ByteView() : found->second;
}

}  // namespace

std::uint64_t number_in(std::span<const std::uint32_t> cells) {
    std::uint64_t number = 0;
    for (const std::uint32_t cell : cells) {
        number = number << 32U | cell;
    }
    return number;
}

std::string Node::path() const {
    if (parent == nullptr) {
        return "/";
    }
    return fmt::format("{}/{}", parent->parent == nullptr ? "" : parent->path(), name);
}

Place Node::place() const {
    return Place(fmt::format("{}: {}", tree->file().string(), path()));
}

const Node* Node::child(std::string_view child_name) const {
    const auto found = std::ranges::find(children, child_name, &Node::name);
    return found == children.end() ? nullptr : *found;
}

std::vector<std::string_view> Node::strings(std::string_view property) const {
    const ByteView value = value_of(*this, property);
    std::vector<std::string_view> found;
    for (std::string_view rest(reinterpret_cast<const char*>(value.data()), value.size()); !rest.empty();) {
        const std::size_t end = rest.find('\0');
        if (end == std::string_view::npos) {
            throw error(fmt::format("{} should be text, but has no end; the tree is damaged", property));
        }
        found.push_back(rest.substr(0, end));
        rest.remove_prefix(end + 1);
    }
    return found;
}

std::string_view Node::first_string(std::string_view property) const {
    const std::vector<std::string_view> all = strings(property);
    return all.empty() ? "" : all.front();
}

Cells Node::cells(std::string_view property) const {
    const ByteView value = value_of(*this, property);
    if (value.size() % sizeof(fdt32_t) != 0) {
        throw error(
            fmt::format("{} has {} bytes, which are not whole cells; the tree is damaged", property, value.size()));
    }
    Cells found;
    for (std::size_t offset = 0; offset < value.size(); offset += sizeof(fdt32_t)) {
        found.push_back(fdt32_ld(reinterpret_cast<const fdt32_t*>(&value[offset])));
    }
    return found;
}

std::optional<std::uint32_t> Node::cell(std::string_view property) const {
    if (!has(property)) {
        return std::nullopt;
    }
    const Cells all = cells(property);
    if (all.size() != 1) {
        throw error(fmt::format("{} has {} cells; it should have one", property, all.size()));
    }
    return all.front();
}

const Node* Node::reference(std::string_view property) const {
    const std::optional<std::uint32_t> phandle = cell(property);
    return phandle ? &resolve(Phandle{*phandle}, property) : nullptr;
}

const Node& Node::resolve(Phandle phandle, std::string_view property) const {
    const Node* node = tree->find(phandle);
    if (node == nullptr) {
        throw error(fmt::format("{} names phandle {:#x}, which no node has; the tree is damaged, or is an overlay",
                                property, raw(phandle)));
    }
    return *node;
}

bool Node::is_okay() const {
    const std::string_view status = first_string("status");
    return !has("status") || status == "okay" || status == "ok";
}

Tree::Tree(std::filesystem::path file) : file_(std::move(file)), blob_(read_blob(file_)) {
    read_nodes();
    index_phandles();
}

const Node* Tree::find(Phandle phandle) const {
    const auto found = by_phandle_.find(phandle);
    return found == by_phandle_.end() ? nullptr : found->second;
}

std::uint32_t Tree::boot_cpu() const {
    return fdt_boot_cpuid_phys(blob_.data());
}

// Not fdt_check_full(): before libfdt 1.7, a property's length can lead it round in a circle.
void Tree::read_nodes() {
    std::vector<Node*> open;
    for (int offset = 0, next = 0;; offset = next) {
        const std::uint32_t tag = fdt_next_tag(blob_.data(), offset, &next);
        if (next <= offset) {
            throw damage(offset, "no whole node or property begins here");
        }
        if (tag == FDT_BEGIN_NODE && open.empty() == nodes_.empty()) {
            if (open.size() == deepest_nesting) {
                throw damage(offset, fmt::format("nodes nest more than {} deep", deepest_nesting));
            }
            open.push_back(&add_node(offset, open.empty() ? nullptr : open.back()));
        } else if (tag == FDT_PROP && !open.empty()) {
            add_property(offset, next, *open.back());
        } else if (tag == FDT_END_NODE && !open.empty()) {
            open.pop_back();
        } else if (tag == FDT_END && open.empty() && !nodes_.empty()) {
            return;
        } else if (tag != FDT_NOP) {
            throw damage(offset, "the beginnings and ends of nodes do not match");
        }
    }
}

Node& Tree::add_node(int offset, Node* parent) {
    const char* name = fdt_get_name(blob_.data(), offset, nullptr);
    if (name == nullptr || (parent != nullptr && !is_sound_name(name))) {
        throw damage(offset, "a node's name is empty, too long or not plain text");
    }
    Node& node = nodes_.emplace_back(Node{.tree = this, .parent = parent, .name = parent == nullptr ? "" : name});
    if (parent != nullptr) {
        parent->children.push_back(&node);
    }
    return node;
}

void Tree::add_property(int offset, int end, Node& node) const {
    const int room = end - offset - static_cast<int>(sizeof(struct fdt_property));
    const char* name = nullptr;
    int length = 0;
    const void* value = room < 0 ? nullptr : fdt_getprop_by_offset(blob_.data(), offset, &name, &length);
    if (value == nullptr || length < 0 || length > room) {
        throw damage(offset, "a property's name or value lies outside the tree");
    }
    if (!is_sound_name(name)) {
        throw damage(offset, "a property's name is empty, too long or not plain text");
    }
    node.properties.emplace(name, ByteView(static_cast<const std::uint8_t*>(value), length));
}

void Tree::index_phandles() {
    for (const Node& node : nodes_) {
        const std::optional<std::uint32_t> number = node.cell(node.has("phandle") ? "phandle" : "linux,phandle");
        if (!number) {
            continue;
        }
        if (const auto [first, is_new] = by_phandle_.emplace(Phandle{*number}, &node); !is_new) {
            throw node.error(
                fmt::format("{} has phandle {:#x} too; the tree is damaged", first->second->path(), *number));
        }
    }
}

InputError Tree::damage(int offset, std::string_view what) const {
    return error_at(file_, std::uint64_t{fdt_off_dt_struct(blob_.data())} + offset,
                    fmt::format("{}; the tree is damaged", what));
}

}  // namespace tracefab::dt
