#include "files/manifest.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

constexpr std::string_view manifest_heading = "tracefab manifest, format 1\n";

bool leads_only_down(const std::string& name) {
    const std::filesystem::path path(name);
    return name.find('\0') == std::string::npos && path.is_relative() && path.has_filename() &&
           std::ranges::none_of(path, [](const auto& part) { return part == "." || part == ".."; });
}

}  // namespace

Fingerprint fingerprint_of(const std::filesystem::path& file) {
    FileReader reader(file);
    Fingerprint fingerprint{reader.size()};
    Bytes room(std::min(reader.size(), 64 * kibibyte));
    while (reader.remaining() != 0) {
        const auto piece = std::span(room).first(std::min<std::uint64_t>(reader.remaining(), room.size()));
        reader.read_into(piece);
        fingerprint.crc32 = libdeflate_crc32(fingerprint.crc32, piece.data(), piece.size());
    }
    return fingerprint;
}

Manifest read_manifest(const std::filesystem::path& file) {
    const Bytes content = read_whole_file(file);
    std::istringstream text(std::string(content.begin(), content.end()));
    const auto damaged = [&file](std::uint64_t offset) {
        return error_at(file, offset,
                        "this is damaged, or not from this release of tracefab; remove it together with the earlier "
                        "results, or choose another --out folder");
    };
    if (!text.view().starts_with(manifest_heading)) {
        throw damaged(0);
    }
    text.ignore(manifest_heading.size());
    Manifest manifest;
    while (text.peek() != std::istringstream::traits_type::eof()) {
        const auto offset = static_cast<std::uint64_t>(text.tellg());
        Fingerprint fingerprint;
        std::string name;
        text >> std::hex >> fingerprint.crc32 >> std::dec >> fingerprint.size >> std::quoted(name);
        if (text.get() != '\n' || !leads_only_down(name)) {
            throw damaged(offset);
        }
        manifest[name] = fingerprint;
    }
    return manifest;
}

void write_manifest(const std::filesystem::path& file, const Manifest& manifest) {
    std::ostringstream text;
    text << manifest_heading << std::setfill('0');
    for (const auto& [name, fingerprint] : manifest) {
        text << std::hex << std::setw(2 * sizeof(fingerprint.crc32)) << fingerprint.crc32 << ' ' << std::dec
             << fingerprint.size << ' ' << std::quoted(name.string()) << '\n';
    }
    write_whole_file(file, bytes_of(text.view()));
}

}  // namespace tracefab
