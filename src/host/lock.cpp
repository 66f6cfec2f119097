#include "host/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "host/folders.hpp"

namespace tracefab {

Lock::Lock(std::filesystem::path path, On on) : path_(std::move(path)) {
    constexpr mode_t as_umask_allows = 0666;
    const int flags = on == On::Folder ? O_RDONLY | O_DIRECTORY : O_RDWR | O_CREAT | O_NOFOLLOW;
    descriptor_ = Descriptor(open(path_.c_str(), flags | O_CLOEXEC, as_umask_allows));
    require_call(static_cast<bool>(descriptor_), path_, "locked");
}

void Lock::take_turn() const {
    require_call(flock(descriptor_.number(), LOCK_EX) == 0, path_, "locked");
}

bool Lock::try_alone() const {
    const bool is_locked = flock(descriptor_.number(), LOCK_EX | LOCK_NB) == 0;
    require_call(is_locked || errno == EWOULDBLOCK, path_, "locked");
    struct stat held {};
    struct stat named {};
    return is_locked && fstat(descriptor_.number(), &held) == 0 && stat(path_.c_str(), &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

bool Lock::join() const {
    const bool is_alone = try_alone();
    require_call(flock(descriptor_.number(), LOCK_SH) == 0, path_, "locked");
    return is_alone;
}

}  // namespace tracefab
