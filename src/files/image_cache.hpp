#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "files/binary_file.hpp"

namespace tracefab {

/// Reads each image once, however many mappings it has.
class ImageCache {
public:
    std::shared_ptr<const Bytes> load(const std::filesystem::path& file) {
        std::shared_ptr<const Bytes>& image = images_[file.lexically_normal()];
        if (!image) {
            image = std::make_shared<const Bytes>(read_whole_file(file));
        }
        return image;
    }

private:
    std::map<std::filesystem::path, std::shared_ptr<const Bytes>> images_;
};

}  // namespace tracefab
