// What a platform's keys hold, once the settings are laid over the file and references to named values are followed.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "config/object_reader.hpp"
#include "platform/description/description.hpp"

namespace tracefab {

inline constexpr std::size_t max_named_values = 256;
inline constexpr std::size_t max_reference_depth = 16;

/// The NAME of a "$NAME".
std::optional<std::string_view> referred_name(const Json& written);

/// A component, the clocks or the values, with the settings that are for it.
struct Owner {
    std::string_view name;
    std::vector<const Setting*> settings;
};

/// A pattern stands only for components.
Owner component_owner(std::string_view name, std::span<const Setting> settings);
Owner section_owner(std::string_view name, std::span<const Setting> settings);

/// The file and the settings must outlive it.
class NamedValues {
public:
    struct Given {
        const Json* value = nullptr;  ///< Null if neither the file nor a setting gives it.
        bool is_set = false;          ///< Whether a setting had a say.
    };

    NamedValues(const ObjectReader& file, std::span<const Setting> settings);

    /// What the owner's key comes to. `written` is what the file has there, or null.
    Given take(const Owner& owner, std::string_view key, const Json* written);
    /// Call it after the last take(). Throws InputError if the setting of a value would change nothing.
    std::vector<NamedValue> finish() const;

private:
    struct Entry {
        std::string_view name;
        Given given;
        std::vector<std::string> users;
        const Setting* untied_by = nullptr;  ///< The last setting that took a user from it.
    };

    /// The values through which `written` leads, to one that is no reference.
    std::vector<Entry*> chain_from(const Json& written);
    Given after_settings(const Owner& owner, std::string_view key, const Json* written);

    Owner owner_;
    std::vector<Entry> entries_;
};

}  // namespace tracefab
