#pragma once

#include <random>

#include "config/json.hpp"
#include "fuzz/targets/target.hpp"

namespace tracefab::fuzz {

/// Changes one value of a JSON text, or one part of an input, since a change to any byte would mostly break its form.
class Mutator {
public:
    /// JSON takes values and keys from the seeds.
    Mutator(Target::Shape shape, const Texts& seeds);

    std::string changed(const std::string& input, unsigned seed);

private:
    std::size_t below(std::size_t bound) { return random_() % bound; }
    std::string changed_part(const std::string& input);
    /// A copy in which the value that comes after `skipped` others is changed.
    Json changed_tree(const Json& value, std::size_t& skipped);
    Json changed_value(const Json& value);
    Json changed_container(const Json& value);

    Target::Shape shape_;
    std::minstd_rand random_;
    std::vector<JsonMember> donors_;  ///< Every value in the seeds, with its key if it has one.
};

}  // namespace tracefab::fuzz
