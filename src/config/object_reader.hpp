#pragma once

#include <cstdint>
#include <string_view>

#include "config/json.hpp"
#include "text/names.hpp"

namespace tracefab {

/// A key of a file that users write, for its reader and for its schema.
struct KeyInfo {
    std::string_view name;
    std::string_view meaning;
};

Names names_of(std::span<const KeyInfo> keys);

/// Where `name` is among those known. Otherwise it throws InputError, in which `what` is the kind of thing.
std::size_t require_known(std::string_view what, std::string_view name, const Names& known, const Place& place);

/// A JSON object that may have only the given keys. The object must outlive the reader.
class ObjectReader {
public:
    /// Throws InputError at the first other key, and suggests the nearest.
    ObjectReader(const Json& object, const Names& keys);

    /// Null if the key is absent.
    const Json* find(std::string_view key) const { return object_.find(key); }
    /// Throws InputError if the key is absent.
    const Json& get(std::string_view key) const;

private:
    const Json& object_;
};

/// Checks that a file's "format" is from 1 to `newest`. Call it first: a later format may have other keys.
void check_format(const Json& root, std::uint64_t newest);

}  // namespace tracefab
