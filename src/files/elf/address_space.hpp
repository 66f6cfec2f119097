#pragma once

#include <map>
#include <span>
#include <vector>

#include "files/elf/mapping.hpp"
#include "host/binary_file.hpp"

namespace tracefab {

/// The code that a task can see. As with mmap, a later mapping replaces whatever it covers.
class AddressSpace {
public:
    AddressSpace() = default;
    explicit AddressSpace(std::span<const Mapping> mappings);

    void map(const Mapping& mapping);
    /// Whether mapping this would replace any code.
    bool overlaps(const Mapping& mapping) const;
    /// Null if nothing is there.
    const Mapping* mapping_at(Address address) const;
    /// The bytes from `address` to the end of its mapping; none if nothing is there.
    ByteView bytes_at(Address address) const;
    /// In address order, without overlaps, and none longer than its file.
    std::vector<Mapping> mappings() const;

private:
    void split_at(Address address);

    std::map<Address, Mapping> by_start_;
};

/// For one address space that must serve several: it has no code where they differ, so nothing decodes as other code.
/// Nor has it any at `strays`, where code has run that is in none of them.
std::vector<Mapping> without_clashes(std::span<const Mapping> mappings, std::span<const Mapping> strays = {});

}  // namespace tracefab
