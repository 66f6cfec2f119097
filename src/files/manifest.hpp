// The list by which a run knows which files in a folder an earlier run wrote.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>

namespace tracefab {

/// Tells a file's content from what a user might put in its place. It is no defence against forgery.
struct Fingerprint {
    std::uint64_t size = 0;
    std::uint32_t crc32 = 0;

    bool operator==(const Fingerprint&) const = default;
};

Fingerprint fingerprint_of(const std::filesystem::path& file);

/// By path from the folder. Every path leads downwards only.
using Manifest = std::map<std::filesystem::path, Fingerprint>;

Manifest read_manifest(const std::filesystem::path& file);
void write_manifest(const std::filesystem::path& file, const Manifest& manifest);

}  // namespace tracefab
