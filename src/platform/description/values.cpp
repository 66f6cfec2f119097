#include "platform/description/values.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "config/name_pattern.hpp"
#include "platform/description/identifiers.hpp"

namespace tracefab {
namespace {

Owner owner_where(std::string_view name, std::span<const Setting> settings, auto is_meant) {
    Owner owner{name};
    for (const Setting& setting : settings) {
        if (is_meant(setting.owner())) {
            owner.settings.push_back(&setting);
        }
    }
    return owner;
}

/// An object is a histogram, which reads the same as text. Throws InputError for what no parameter could take.
std::string value_text(const Json& value) {
    if (value.kind() != Json::Kind::Object) {
        return value.scalar();
    }
    const auto bins =
        list_of(value.members(), [](const JsonMember& bin) { return bin.key + ": " + bin.value.scalar(); });
    return fmt::to_string(fmt::join(bins, ", "));
}

}  // namespace

std::optional<std::string_view> referred_name(const Json& written) {
    if (written.kind() != Json::Kind::String || !trimmed(written.string()).starts_with('$')) {
        return std::nullopt;
    }
    return trimmed(written.string()).substr(1);
}

Owner component_owner(std::string_view name, std::span<const Setting> settings) {
    return owner_where(name, settings, [name](std::string_view written) { return matches_name(written, name); });
}

Owner section_owner(std::string_view name, std::span<const Setting> settings) {
    return owner_where(name, settings, [name](std::string_view written) { return written == name; });
}

NamedValues::NamedValues(const ObjectReader& file, std::span<const Setting> settings) {
    if (file.get("components").find(values_owner) == nullptr) {
        owner_ = section_owner(values_owner, settings);
    }
    if (const Json* declared = file.find("values")) {
        for (const JsonMember& member : declared->members()) {
            if (entries_.size() == max_named_values) {
                throw member.place.error(fmt::format("too many values; the limit is {}", max_named_values));
            }
            check_identifier(member);
            entries_.push_back({member.key, {&member.value}});
        }
    }
    for (const Setting* setting : owner_.settings) {
        if (!is_pattern(setting->parameter())) {
            require_known("value", setting->parameter(), names_of(entries_, &Entry::name), setting->place);
        }
    }
    for (Entry& entry : entries_) {
        entry.given = after_settings(owner_, entry.name, entry.given.value);
    }
    for (const Entry& entry : entries_) {
        value_text(*entry.given.value);
        chain_from(*entry.given.value);
    }
}

std::vector<NamedValues::Entry*> NamedValues::chain_from(const Json& written) {
    std::vector<Entry*> chain;
    const Json* at = &written;
    while (const std::optional<std::string_view> name = referred_name(*at)) {
        if (chain.size() == max_reference_depth) {
            throw written.error(
                fmt::format("these values refer to each other in a circle, or more than {} deep", max_reference_depth));
        }
        chain.push_back(&entries_[require_known("value", *name, names_of(entries_, &Entry::name), at->place())]);
        at = chain.back()->given.value;
    }
    return chain;
}

NamedValues::Given NamedValues::after_settings(const Owner& owner, std::string_view key, const Json* written) {
    Given given{written};
    for (const Setting* setting : owner.settings) {
        if (!matches_name(setting->parameter(), key)) {
            continue;
        }
        for (Entry* entry : given.value != nullptr ? chain_from(*given.value) : std::vector<Entry*>{}) {
            entry->untied_by = entry->untied_by == nullptr ? setting : std::max(entry->untied_by, setting);
        }
        given = {&setting->value, true};
    }
    return given;
}

NamedValues::Given NamedValues::take(const Owner& owner, std::string_view key, const Json* written) {
    Given given = after_settings(owner, key, written);
    for (Entry* entry : given.value != nullptr ? chain_from(*given.value) : std::vector<Entry*>{}) {
        entry->users.push_back(fmt::format("{}.{}", owner.name, key));
        given = {entry->given.value, given.is_set || entry->given.is_set};
    }
    return given;
}

std::vector<NamedValue> NamedValues::finish() const {
    for (const Setting* setting : owner_.settings) {
        const Entry* idle = nullptr;
        bool has_a_point = false;
        for (const Entry& entry : entries_) {
            if (matches_name(setting->parameter(), entry.name)) {
                idle = &entry;
                // As anywhere, a later setting may overrule an earlier one.
                has_a_point |= !entry.users.empty() || (entry.untied_by != nullptr && entry.untied_by > setting);
            }
        }
        if (idle != nullptr && !has_a_point) {
            throw setting->place.error(fmt::format(
                "this would change nothing, since no parameter refers to ${}{}", idle->name,
                idle->untied_by != nullptr ? fmt::format(" once {} is set", in_quotes(idle->untied_by->path)) : ""));
        }
    }
    return list_of(entries_, [](const Entry& entry) {
        return NamedValue{std::string(entry.name), value_text(*entry.given.value), entry.users};
    });
}

}  // namespace tracefab
