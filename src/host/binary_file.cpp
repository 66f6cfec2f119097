#include "host/binary_file.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "tracefab/formats/types.hpp"

namespace tracefab {
namespace {

std::string last_system_error() {
    return std::generic_category().message(errno);
}

}  // namespace

InputError error_at(const std::filesystem::path& path, std::uint64_t offset, const std::string& cause) {
    return {fmt::format("{}: byte {}", path.string(), offset), cause};
}

ByteView ByteCursor::take(std::uint64_t count) {
    if (count > rest_.size()) {
        throw error(fmt::format("a field of {} bytes runs past the end of its record; the file is damaged", count));
    }
    const ByteView taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    file_offset_ += count;
    return taken;
}

void FileCloser::operator()(std::FILE* file) const {
    std::fclose(file);
}

FileReader::FileReader(std::filesystem::path path) : path_(std::move(path)) {
    // Opening a pipe would block, so look first.
    std::error_code failure;
    const auto status = std::filesystem::status(path_, failure);
    if (!failure && !std::filesystem::is_regular_file(status)) {
        throw InputError(path_.string(), "cannot be read: it is not a regular file");
    }
    size_ = std::filesystem::file_size(path_, failure);
    if (failure) {
        throw InputError(path_.string(), "cannot be read: " + failure.message());
    }
    file_.reset(std::fopen(path_.c_str(), "rbe"));
    if (!file_) {
        throw InputError(path_.string(), "cannot be read: " + last_system_error());
    }
}

void FileReader::seek(std::uint64_t position) {
    if (position > size_) {
        throw error_at(path_, position, fmt::format("the file ends at byte {}; it is cut off or damaged", size_));
    }
    if (position != position_ && fseeko(file_.get(), static_cast<off_t>(position), SEEK_SET) != 0) {
        throw error("cannot be read: " + last_system_error());
    }
    position_ = position;
}

void FileReader::require(std::uint64_t count) const {
    if (count > remaining()) {
        throw error(
            fmt::format("{} bytes should follow but only {} do; the file is cut off or damaged", count, remaining()));
    }
}

void FileReader::read_into(std::span<std::uint8_t> out) {
    require(out.size());
    if (!out.empty() && std::fread(out.data(), 1, out.size(), file_.get()) != out.size()) {
        throw error(std::feof(file_.get()) != 0 ? "the file shrank while it was being read"
                                                : "cannot be read: " + last_system_error());
    }
    position_ += out.size();
}

Bytes FileReader::read(std::uint64_t count) {
    require(count);
    Bytes bytes(count);
    read_into(bytes);
    return bytes;
}

FileWriter::FileWriter(std::filesystem::path path, Mode mode)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), mode == Mode::Append ? "abe" : "wbe")) {
    if (!file_) {
        throw failure();
    }
    auto& buffer = file_.get_deleter().buffer;
    buffer = std::make_unique_for_overwrite<std::array<char, block_size>>();
    std::setvbuf(file_.get(), buffer->data(), _IOFBF, block_size);
}

InputError FileWriter::failure() const {
    return {path_.string(), "cannot be written: " + last_system_error()};
}

void FileWriter::seek(std::uint64_t position) {
    if (fseeko(file_.get(), static_cast<off_t>(position), SEEK_SET) != 0) {
        throw failure();
    }
    position_ = position;
}

void FileWriter::write(ByteView bytes) {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) {
        throw failure();
    }
    position_ += bytes.size();
}

void FileWriter::close() {
    if (file_ && std::fclose(file_.release()) != 0) {
        throw failure();
    }
}

Bytes read_whole_file(const std::filesystem::path& path) {
    constexpr std::uint64_t largest = 4 * gibibyte;
    FileReader file(path);
    if (file.size() > largest) {
        throw InputError(path.string(), fmt::format("is larger than {} GiB, which is the limit", largest / gibibyte));
    }
    return file.read(file.size());
}

void write_whole_file(const std::filesystem::path& path, ByteView bytes) {
    FileWriter file(path);
    file.write(bytes);
    file.close();
}

}  // namespace tracefab
