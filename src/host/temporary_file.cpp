#include "host/temporary_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "host/folders.hpp"
#include "host/input_error.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

Descriptor nameless_file_on_disk() {
    std::error_code no_folder;
    std::string name = std::filesystem::temp_directory_path(no_folder) / "tracefab-XXXXXX";
    Descriptor file(mkostemp(name.data(), O_CLOEXEC));
    require_call(file && unlink(name.c_str()) == 0, "a temporary file", "created");
    return file;
}

}  // namespace

TemporaryFile::TemporaryFile(Kind kind)
    : descriptor_(kind == Kind::OnDisk
                      ? nameless_file_on_disk()
                      : Descriptor(memfd_create("tracefab", kind == Kind::Inherited ? 0 : MFD_CLOEXEC))) {
    if (!descriptor_) {
        throw std::system_error(errno, std::generic_category(), "cannot make shared memory for QEMU");
    }
}

TemporaryFile::~TemporaryFile() {
    if (!mapped_.empty()) {
        munmap(mapped_.data(), mapped_.size());
    }
}

off_t TemporaryFile::append(std::span<const std::byte> bytes) const {
    const off_t position = lseek(descriptor(), 0, SEEK_END);
    while (!bytes.empty()) {
        const ssize_t written = write(descriptor(), bytes.data(), bytes.size());
        require_call(written > 0, "a temporary file", "written");
        bytes = bytes.subspan(written);
    }
    return position;
}

void TemporaryFile::read(off_t position, std::span<std::byte> bytes) const {
    require_call(pread(descriptor(), bytes.data(), bytes.size(), position) == std::ssize(bytes), "a temporary file",
                 "read");
}

std::string TemporaryFile::take_new() {
    std::string text = text_from(taken_);
    taken_ += text.size();
    if (!text.empty()) {
        fallocate(descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(taken_));
    }
    return text;
}

std::uint8_t* TemporaryFile::share(std::size_t size, const std::string& name) {
    void* const memory = ftruncate(descriptor(), static_cast<off_t>(size)) == 0
                             ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor(), 0)
                             : MAP_FAILED;
    if (memory == MAP_FAILED && errno == EFBIG) {
        throw InputError(
            name, fmt::format("it counts as a file of {} KiB, which is over the limit on file size; see ulimit -f",
                              divide_up(size, kibibyte)));
    }
    if (memory == MAP_FAILED) {
        throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    }
    mapped_ = {static_cast<std::uint8_t*>(memory), size};
    return mapped_.data();
}

std::string TemporaryFile::text_from(std::size_t offset) const {
    struct stat status {};
    fstat(descriptor(), &status);
    std::string text(std::max<std::size_t>(status.st_size, offset) - offset, '\0');
    text.resize(std::max<ssize_t>(pread(descriptor(), text.data(), text.size(), static_cast<off_t>(offset)), 0));
    return text;
}

}  // namespace tracefab
