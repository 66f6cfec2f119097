#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Reads each image once, however many mappings it has.
class ImageCache {
public:
    std::shared_ptr<const Bytes> load(const std::filesystem::path& file) {
        std::shared_ptr<const Bytes>& image = images_[file.lexically_normal()];
        if (!image) {
            FileReader reader(file);
            if (reader.size() > room_) {
                throw InputError(file.string(), "with this file the images total more than 4 GiB, which is the limit");
            }
            room_ -= reader.size();
            image = std::make_shared<const Bytes>(reader.read(reader.size()));
        }
        return image;
    }

private:
    std::map<std::filesystem::path, std::shared_ptr<const Bytes>> images_;
    std::uint64_t room_ = 4 * gibibyte;
};

}  // namespace tracefab
