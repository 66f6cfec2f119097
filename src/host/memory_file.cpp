#include "host/memory_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace tracefab {

MemoryFile::MemoryFile() : descriptor_(memfd_create("tracefab", 0)) {
    if (descriptor_ < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot make shared memory for QEMU");
    }
}

MemoryFile::~MemoryFile() {
    close(descriptor_);
}

std::string MemoryFile::take_new() {
    std::string text = text_from(taken_);
    taken_ += text.size();
    if (!text.empty()) {
        fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(taken_));
    }
    return text;
}

std::string MemoryFile::text_from(std::size_t offset) const {
    struct stat status {};
    fstat(descriptor_, &status);
    std::string text(std::max<std::size_t>(status.st_size, offset) - offset, '\0');
    text.resize(std::max<ssize_t>(pread(descriptor_, text.data(), text.size(), static_cast<off_t>(offset)), 0));
    return text;
}

}  // namespace tracefab
