#include "host/lock_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "host/folders.hpp"

namespace tracefab {
namespace {

constexpr mode_t as_umask_allows = 0666;

}  // namespace

LockFile::LockFile(std::filesystem::path file)
    : file_(std::move(file)),
      descriptor_(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, as_umask_allows)) {
    if (descriptor_ < 0) {
        require_success({errno, std::generic_category()}, file_, "locked");
    }
}

LockFile::~LockFile() {
    close(descriptor_);
}

void LockFile::take_turn() const {
    lock(LOCK_EX);
}

bool LockFile::join() const {
    const bool is_alone = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    lock(LOCK_SH);
    return is_alone;
}

void LockFile::lock(int manner) const {
    if (flock(descriptor_, manner) != 0) {
        require_success({errno, std::generic_category()}, file_, "locked");
    }
}

}  // namespace tracefab
