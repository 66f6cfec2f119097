#include "host/folder_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "host/folders.hpp"
#include "host/input_error.hpp"

namespace tracefab {
namespace {

bool is_still_at(int descriptor, const std::filesystem::path& folder) {
    struct stat held {};
    struct stat named {};
    return fstat(descriptor, &held) == 0 && stat(folder.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
           held.st_ino == named.st_ino;
}

}  // namespace

FolderLock::FolderLock(const std::filesystem::path& folder) {
    try {
        create(folder);
        acquire(folder);
    } catch (...) {
        release();
        throw;
    }
}

FolderLock::~FolderLock() {
    release();
}

void FolderLock::create(const std::filesystem::path& folder) {
    if (folder.empty()) {
        throw InputError("--out", "the name is empty; name a folder");
    }
    std::filesystem::path partial;
    for (const std::filesystem::path& part : folder) {
        partial /= part;
        std::error_code failure;
        if (std::filesystem::create_directory(partial, failure)) {
            created_.insert(created_.begin(), partial);
        }
        if (failure == std::errc::file_exists) {
            throw InputError(partial.string(), "is not a folder; choose another --out folder");
        }
        require_success(failure, partial, "created");
    }
}

// The lock is on the folder itself, so it leaves no file behind.
void FolderLock::acquire(const std::filesystem::path& folder) {
    descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const bool locked = descriptor_ >= 0 && flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (!locked && errno != EWOULDBLOCK) {
        require_success({errno, std::generic_category()}, folder, "locked");
    }
    if (!locked || !is_still_at(descriptor_, folder)) {
        created_.clear();  // They are the other run's now.
        throw InputError(folder.string(), "another run is writing here; wait for it, or choose another --out folder");
    }
}

void FolderLock::release() {
    for (const std::filesystem::path& folder : created_) {
        rmdir(folder.c_str());
    }
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

}  // namespace tracefab
