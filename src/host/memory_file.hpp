#pragma once

#include <filesystem>
#include <string>

namespace tracefab {

/// A file that has no name in any folder, so that nothing is left of it however the processes end. Children inherit it.
class MemoryFile {
public:
    MemoryFile();
    ~MemoryFile();
    MemoryFile(const MemoryFile&) = delete;
    MemoryFile& operator=(const MemoryFile&) = delete;

    int descriptor() const { return descriptor_; }
    /// It is right in this process and in its children.
    std::filesystem::path path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }
    /// What has been written since the last call. Its memory is given back, since a command may print without end.
    std::string take_new();
    std::string text() const { return text_from(0); }

private:
    std::string text_from(std::size_t offset) const;

    int descriptor_;
    std::size_t taken_ = 0;
};

}  // namespace tracefab
