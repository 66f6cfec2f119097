#pragma once

#include <cstdint>
#include <set>
#include <tuple>
#include <vector>

#include "files/recording/recording.hpp"

namespace tracefab {

/// Finds out whether a recording runs code that none of its images holds, as a JIT compiler's is.
class ImageCheck {
public:
    /// Older recordings have blocks that run on over a wait, which matters only to an Armv9 core's tracer.
    explicit ImageCheck(bool is_armv9 = false) : is_armv9_(is_armv9) {}

    /// Takes each chunk once. Throws InputError at a branch that only an Armv9 core has.
    void look_at(const RecordedTask& task, const RecordedChunk& chunk);
    /// A later chunk may still map that code.
    bool has_strays() const { return !strays_.empty(); }
    /// Where it lies, as mappings without a file.
    std::vector<Mapping> strays() const;

private:
    struct Stray {
        Block block;
        const Isa* isa = nullptr;
    };

    void add(const std::vector<Mapping>& mappings);
    bool is_in_an_image(const Block& block, const Isa& isa);

    bool is_armv9_;
    std::set<std::tuple<Address, std::uint64_t, std::uint64_t, const void*>> known_;
    std::vector<Mapping> mappings_;  ///< The last to hold a block is the first.
    std::vector<Stray> strays_;
    std::set<std::pair<Address, Address>> stray_places_;  ///< Of all that there have been.
};

}  // namespace tracefab
