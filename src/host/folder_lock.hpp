#pragma once

#include <filesystem>
#include <vector>

namespace tracefab {

/// Creates a folder if need be, and holds it against other runs until the lock or its process ends.
/// The folders that it created go again if they are still empty.
class FolderLock {
public:
    explicit FolderLock(const std::filesystem::path& folder);
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    void create(const std::filesystem::path& folder);
    void acquire(const std::filesystem::path& folder);
    void release();

    std::vector<std::filesystem::path> created_;  ///< Innermost first.
    int descriptor_ = -1;
};

}  // namespace tracefab
