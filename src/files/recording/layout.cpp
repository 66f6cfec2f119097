#include "files/recording/layout.hpp"

#include <libdeflate.h>

#include <algorithm>
#include <climits>

namespace tracefab::recording {

std::uint32_t checksum_of(ByteView bytes) {
    return libdeflate_crc32(0, bytes.data(), bytes.size());
}

bool is_safe_image_path(std::string_view path) {
    const auto is_control = [](unsigned char letter) { return letter < ' '; };
    if (!path.starts_with('/') || path.size() > longest_path || std::ranges::any_of(path, is_control)) {
        return false;
    }
    while (!path.empty()) {
        path.remove_prefix(1);
        const std::string_view name = path.substr(0, path.find('/'));
        if (name.empty() || name == "." || name == ".." || name.size() > NAME_MAX) {
            return false;
        }
        path.remove_prefix(name.size());
    }
    return true;
}

}  // namespace tracefab::recording
