#include "platform/views/drawing.hpp"

#include <algorithm>
#include <utility>

#include "platform/views/diagram.hpp"

namespace tracefab {
namespace {

constexpr std::size_t drawing_width = 96;
/// With more CPUs than this, a row for each would not fit on a screen.
constexpr std::size_t most_unfolded_cpus = 16;
constexpr std::string_view goes_on = " ...";

/// Visits each component after all that feed it. Paths grow and merge until they end or fork, and are then a piece.
class FabricDrawer {
public:
    explicit FabricDrawer(const PlatformDescription& platform) : nodes_(platform.components.size()) {
        const std::vector<const ComponentDescription*> cpus = platform.with_role(Role::Cpu);
        folds_ = cpus.size() > most_unfolded_cpus;
        for (const ComponentDescription& component : platform.components) {
            const std::size_t index = platform.index_of(component);
            nodes_[index].name = component.name;
            if (component.type->role == Role::Source) {
                add_link(platform.index_of(*cpus.at(raw(*component.cpu))), index, 0);
            }
            for (const Connection& link : component.outputs) {
                add_link(index, link.target, link.input);
            }
        }
    }

    std::vector<std::string> draw() {
        std::vector<std::size_t> ready;
        for (std::size_t index = nodes_.size(); index-- > 0;) {
            if (nodes_[index].inputs.empty()) {
                ready.push_back(index);
            }
        }
        while (!ready.empty()) {
            Node& node = nodes_[ready.back()];
            ready.pop_back();
            visit(node);
            for (const std::size_t output : node.outputs) {
                if (++nodes_[output].inputs_visited == nodes_[output].inputs.size()) {
                    ready.push_back(output);
                }
            }
        }
        return std::move(lines_);
    }

private:
    struct Node {
        std::string name;
        std::vector<std::pair<unsigned, std::size_t>> inputs;  ///< Each port, and the node that feeds it.
        std::vector<std::size_t> outputs;
        std::size_t inputs_visited = 0;
        bool outputs_drawn = false;
        Diagram path;  ///< What leads here and is in no piece yet.
    };

    void add_link(std::size_t from, std::size_t to, unsigned port) {
        nodes_[from].outputs.push_back(to);
        nodes_[to].inputs.emplace_back(port, from);
    }

    void visit(Node& node) {
        if (node.outputs_drawn) {
            return;
        }
        node.path = path_into(node);
        if (node.outputs.size() > 1) {
            draw_fork(node);
        } else if (node.outputs.empty() && node.path.columns() > 1) {
            add_piece(node.path);
        }
    }

    Diagram path_into(Node& node) {
        std::sort(node.inputs.begin(), node.inputs.end());
        std::vector<Node*> feeders;
        for (const auto& [port, from] : node.inputs) {
            if (!nodes_[from].outputs_drawn) {
                feeders.push_back(&nodes_[from]);
            }
        }
        if (feeders.empty()) {
            return Diagram(node.inputs.empty() ? node.name : "... " + node.name);
        }
        for (;;) {
            Diagram path = merged(feeders, node);
            if (path.columns() == 2 || path.width() + goes_on.size() <= drawing_width) {
                return path;
            }
            for (Node* feeder : feeders) {
                if (feeder->path.columns() + 1 == path.columns()) {
                    break_at(*feeder);
                }
            }
        }
    }

    Diagram merged(const std::vector<Node*>& feeders, const Node& node) const {
        std::vector<Diagram> branches;
        for (const Node* feeder : feeders) {
            if (branches.empty() || !folds_ || !branches.back().absorb(feeder->path)) {
                branches.push_back(feeder->path);
            }
        }
        if (feeders.size() < node.inputs.size()) {
            branches.emplace_back("...");
        }
        return Diagram::merge(branches, node.name);
    }

    void break_at(Node& node) {
        node.path.last_name() += goes_on;
        add_piece(node.path);
        node.path = Diagram("... " + node.name);
    }

    void draw_fork(Node& node) {
        const auto to_depth = [&](std::size_t depth) { return onward(node, node.path, depth, false); };
        if (node.path.columns() > 1 && to_depth(1).width() > drawing_width) {
            break_at(node);
        }
        const std::size_t deepest = drawing_width / std::string_view("x -> ").size();
        std::size_t depth = deepest;
        while (depth > 1 && to_depth(depth).width() > drawing_width) {
            --depth;
        }
        add_piece(onward(node, node.path, depth, true));
    }

    /// Adds what follows `node` to a diagram that ends at it, as far as the next merge or `depth` links.
    Diagram onward(Node& node, Diagram diagram, std::size_t depth, bool is_final) {
        std::vector<Diagram> branches;
        for (const std::size_t output : node.outputs) {
            Node& next = nodes_[output];
            Diagram& branch = branches.emplace_back(next.name);
            if (depth > 1 && next.inputs.size() == 1) {
                branch = onward(next, branch, depth - 1, is_final);
            } else if (!next.outputs.empty()) {
                branch.last_name() += goes_on;
            }
        }
        node.outputs_drawn = is_final;
        diagram.fork(branches);
        return diagram;
    }

    void add_piece(const Diagram& piece) {
        if (!lines_.empty()) {
            lines_.emplace_back();
        }
        const std::vector<std::string> lines = piece.lines();
        lines_.insert(lines_.end(), lines.begin(), lines.end());
    }

    std::vector<Node> nodes_;
    bool folds_ = false;
    std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> fabric_drawing(const PlatformDescription& platform) {
    return FabricDrawer(platform).draw();
}

}  // namespace tracefab
