#include "platform/views/diagram.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "config/quantities.hpp"

namespace tracefab {
namespace {

std::size_t most_columns(std::span<const Diagram> diagrams) {
    std::size_t most = 0;
    for (const Diagram& diagram : diagrams) {
        most = std::max(most, diagram.columns());
    }
    return most;
}

/// "etm0..7" for "etm0" or "etm0..6", and "etm7". Nothing if `next` is not the name that follows.
std::optional<std::string> extended_range(const std::string& names, const std::string& next) {
    const std::string first = names.substr(0, names.find(".."));
    const std::string stem = first.substr(0, first.find_last_not_of("0123456789") + 1);
    const std::string digits = names.substr(names.find_last_not_of("0123456789") + 1);
    const std::optional<std::uint32_t> last = whole_number<std::uint32_t>(digits);
    if (!last) {
        return std::nullopt;
    }
    const std::string number = std::to_string(std::uint64_t{*last} + 1);
    return next == stem + number ? std::optional(first + ".." + number) : std::nullopt;
}

/// A name, and the wires between its column and the next.
std::string cell_text(std::string name, std::size_t width, char joint, bool has_junction, bool leads_on) {
    const bool leaves = !name.empty() && joint != ' ';
    name += ' ';
    name.resize(width + 1, leaves ? '-' : ' ');
    if (has_junction) {
        name += {leaves ? '-' : ' ', joint};
    }
    if (leads_on && joint != ' ') {
        return name + "-> ";
    }
    return name + "   ";
}

}  // namespace

Diagram::Diagram(std::string name) : rows_{{Cell{std::move(name)}}} {}

char Diagram::joint(std::span<const Diagram> branches, const Diagram& branch, std::size_t row) {
    const bool is_last = &branch == &branches.back();
    if (row != 0) {
        return is_last ? ' ' : '|';
    }
    if (branches.size() == 1) {
        return '-';
    }
    return is_last ? '\'' : '+';
}

Diagram Diagram::merge(std::span<const Diagram> branches, std::string name) {
    const std::size_t columns = most_columns(branches);
    Diagram merged;
    merged.rows_.assign(branches.empty() ? 1 : 0, {Cell{}});
    for (const Diagram& branch : branches) {
        for (std::size_t index = 0; index < branch.rows_.size(); ++index) {
            std::vector<Cell>& row = merged.rows_.emplace_back(columns - branch.columns());
            row.insert(row.end(), branch.rows_[index].begin(), branch.rows_[index].end());
            row.back().joint = joint(branches, branch, index);
            row.emplace_back();
        }
    }
    merged.last_name() = std::move(name);
    return merged;
}

void Diagram::fork(std::span<const Diagram> branches) {
    const std::size_t own = columns();
    std::size_t at = 0;
    for (const Diagram& branch : branches) {
        for (std::size_t index = 0; index < branch.rows_.size(); ++index) {
            std::vector<Cell>& row = at < rows_.size() ? rows_[at] : rows_.emplace_back(own);
            row.back().joint = joint(branches, branch, index);
            row.insert(row.end(), branch.rows_[index].begin(), branch.rows_[index].end());
            ++at;
        }
    }
    const std::size_t all = own + most_columns(branches);
    for (std::vector<Cell>& row : rows_) {
        row.resize(all);
    }
}

bool Diagram::absorb(const Diagram& next) {
    if (rows_.size() != 1 || next.rows_.size() != 1 || columns() != next.columns()) {
        return false;
    }
    std::vector<Cell> row = rows_.front();
    for (std::size_t column = 0; column < row.size(); ++column) {
        const std::optional<std::string> range = extended_range(row[column].name, next.rows_.front()[column].name);
        if (!range) {
            return false;
        }
        row[column].name = *range;
    }
    rows_.front() = std::move(row);
    return true;
}

std::size_t Diagram::width() const {
    return std::ranges::max(lines(), {}, [](const std::string& line) { return line.size(); }).size();
}

std::vector<std::string> Diagram::lines() const {
    std::vector<std::string> lines(rows_.size());
    for (std::size_t column = 0; column < columns(); ++column) {
        std::size_t width = 0;
        bool has_junction = false;
        for (const std::vector<Cell>& row : rows_) {
            width = std::max(width, row[column].name.size());
            has_junction = has_junction || row[column].joint == '+';
        }
        for (std::size_t index = 0; index < rows_.size(); ++index) {
            const std::vector<Cell>& row = rows_[index];
            const bool leads_on = column + 1 < row.size() && !row[column + 1].name.empty();
            lines[index] += cell_text(row[column].name, width, row[column].joint, has_junction, leads_on);
        }
    }
    for (std::string& line : lines) {
        line.erase(line.find_last_not_of(' ') + 1);
    }
    return lines;
}

}  // namespace tracefab
