#include "files/snapshot/core_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "host/folders.hpp"

namespace tracefab {
namespace {

/// The lister takes any other name for all of them.
MemorySpace space_named(const IniFile::Entry* name) {
    using enum MemorySpace;
    static constexpr std::array<std::pair<std::string_view, MemorySpace>, 16> names{{
        {"S", Secure},
        {"N", NonSecure},
        {"R", Realm},
        {"ROOT", Root},
        {"EL1S", SecureEl1},
        {"SP", SecureEl1},
        {"EL1N", NonSecureEl1},
        {"P", NonSecureEl1},
        {"NP", NonSecureEl1},
        {"EL1R", RealmEl1},
        {"EL2S", SecureEl2},
        {"EL2", NonSecureEl2},
        {"EL2N", NonSecureEl2},
        {"H", NonSecureEl2},
        {"EL2R", RealmEl2},
        {"EL3", El3},
    }};
    for (const auto& [text, space] : names) {
        if (name != nullptr && name->unquoted() == text) {
            return space;
        }
    }
    return Any;
}

}  // namespace

CoreKind kind_of_core(const IniFile& core, const Etm4Registers& tracer) {
    const IniFile::Entry* entry = core.find("device", "type");
    const std::string_view type = entry != nullptr ? std::string_view(entry->value) : "";
    if (type.starts_with("Cortex-M") || (type.starts_with("ARMv") && type.ends_with("-M"))) {
        return CoreKind::Microcontroller;
    }
    const bool is_recent = type.starts_with("ARM-AA64") || type.starts_with("ARM-aa64") || type.starts_with("ARMv9") ||
                           (type.starts_with("ARMv8.") && type >= "ARMv8.3");
    return is_recent && !tracer.is_ete() && !tracer.implies_pointer_authentication()
               ? CoreKind::WithPointerAuthentication
               : CoreKind::Usual;
}

void read_dumps(const std::filesystem::path& folder, const IniFile& core, CpuId cpu, bool must_be_whole,
                ImageCache& images, Snapshot& snapshot) {
    for (const std::string& section : core.sections()) {
        if (!section.starts_with("dump")) {
            continue;
        }
        const IniFile::Entry& name = core.require(section, "file");
        const std::string file = name.unquoted();
        const Address address{core.number(core.require(section, "address"))};
        if (!must_be_whole && !is_file(folder / file)) {
            snapshot.missing_dumps.push_back(file);
            continue;
        }
        const auto image = images.load(folder / file);
        const std::uint64_t offset = core.find_number(section, "offset").value_or(0);
        const std::uint64_t there = image->size() - std::min<std::uint64_t>(offset, image->size());
        const std::uint64_t length = core.find_number(section, "length").value_or(0);  // Or all that is there.
        if (offset > image->size() || length > there) {
            if (must_be_whole) {
                throw core.error(name.line, fmt::format("{} has {} bytes, fewer than [{}] needs; it is cut off", file,
                                                        image->size(), section));
            }
            snapshot.missing_dumps.push_back("the end of " + file);
        }
        snapshot.dumps.push_back({cpu,
                                  {address, length != 0 ? std::min(length, there) : there, offset, file, image},
                                  space_named(core.find(section, "space"))});
    }
}

}  // namespace tracefab
