// Names in a grid, with wires between them that merge and fork.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace tracefab {

/// Wires run from left to right. The top row reaches the last column until forks are added.
class Diagram {
public:
    explicit Diagram(std::string name = "");

    /// The branches, one below the other, each with a wire into `name`.
    static Diagram merge(std::span<const Diagram> branches, std::string name);
    /// Adds a wire from the last name to each branch. It leads to the first name of that branch.
    void fork(std::span<const Diagram> branches);

    /// Takes in `next` if both are single rows whose names count on, which gives "etm0..7".
    bool absorb(const Diagram& next);

    std::string& last_name() { return rows_.front().back().name; }
    std::size_t columns() const { return rows_.front().size(); }
    /// Of the longest line.
    std::size_t width() const;
    std::vector<std::string> lines() const;

private:
    struct Cell {
        std::string name;
        char joint = ' ';  ///< What lies between this column and the next.
    };

    /// Of the `row`th row of one of several branches.
    static char joint(std::span<const Diagram> branches, const Diagram& branch, std::size_t row);

    std::vector<std::vector<Cell>> rows_;  ///< All of one length.
};

}  // namespace tracefab
