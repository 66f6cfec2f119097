// Checked access to binary files, and little-endian numbers in byte buffers.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/input_error.hpp"

namespace tracefab {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

inline ByteView bytes_of(std::string_view text) {
    return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

template <std::unsigned_integral Number>
void put_le(Bytes& out, Number value) {
    for (std::size_t index = 0; index < sizeof(Number); ++index) {
        out.push_back(static_cast<std::uint8_t>(value >> (8 * index)));
    }
}

template <std::unsigned_integral... Numbers>
void put_le(Bytes& out, std::unsigned_integral auto first, Numbers... rest) requires(sizeof...(Numbers) != 0) {
    put_le(out, first);
    (put_le(out, rest), ...);
}

/// The number at the start of `bytes`, which must be long enough. ByteCursor is for untrusted input.
template <std::unsigned_integral Number>
Number get_le(ByteView bytes) {
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < sizeof(Number); ++index) {
        value |= std::uint64_t{bytes[index]} << (8 * index);
    }
    return static_cast<Number>(value);
}

/// An error that names a place in a binary file.
InputError error_at(const std::filesystem::path& path, std::uint64_t offset, const std::string& cause);

/// Takes fields from a buffer that came from `path` at `file_offset`. Running off its end is an InputError.
class ByteCursor {
public:
    /// `bytes` and `path` must outlive the cursor.
    ByteCursor(ByteView bytes, const std::filesystem::path& path, std::uint64_t file_offset)
        : rest_(bytes), path_(&path), file_offset_(file_offset) {}

    template <std::unsigned_integral Number>
    Number get() {
        return get_le<Number>(take(sizeof(Number)));
    }
    ByteView take(std::uint64_t count);
    std::size_t remaining() const { return rest_.size(); }
    InputError error(const std::string& cause) const { return error_at(*path_, file_offset_, cause); }

private:
    ByteView rest_;
    const std::filesystem::path* path_;
    std::uint64_t file_offset_;
};

struct FileCloser {
    void operator()(std::FILE* file) const;
};

/// A regular file, read through a buffer. Every failure, reading past the end included, is an InputError.
class FileReader {
public:
    explicit FileReader(std::filesystem::path path);

    const std::filesystem::path& path() const { return path_; }
    std::uint64_t size() const { return size_; }
    std::uint64_t position() const { return position_; }
    std::uint64_t remaining() const { return size_ - position_; }
    void seek(std::uint64_t position);

    void read_into(std::span<std::uint8_t> out);
    /// Checks `count` against the file before it allocates.
    Bytes read(std::uint64_t count);
    template <std::unsigned_integral Number>
    Number get() {
        std::uint8_t bytes[sizeof(Number)];
        read_into(bytes);
        return get_le<Number>(bytes);
    }

    /// An error at the current position.
    InputError error(const std::string& cause) const { return error_at(path_, position_, cause); }

private:
    void require(std::uint64_t count) const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, FileCloser> file_;
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
};

/// Writes a file through a buffer. Every failure is an InputError.
class FileWriter {
public:
    enum class Mode : std::uint8_t { Replace, Append };
    /// Large, aligned writes cost the kernel about half as much for each byte as small or unaligned ones.
    static constexpr std::size_t block_size = std::size_t{128} * 1024;

    /// Positions count from where it begins to write.
    explicit FileWriter(std::filesystem::path path, Mode mode = Mode::Replace);

    const std::filesystem::path& path() const { return path_; }
    std::uint64_t position() const { return position_; }
    void seek(std::uint64_t position);

    void write(ByteView bytes);
    void write(std::string_view text) { write(bytes_of(text)); }
    /// Only this reports a failure of the last writes: a file that is merely destroyed may be incomplete.
    void close();

private:
    /// Keeps the file's buffer for as long as the file.
    struct Closer : FileCloser {
        std::unique_ptr<std::array<char, block_size>> buffer;
    };

    InputError failure() const;

    std::filesystem::path path_;
    std::unique_ptr<std::FILE, Closer> file_;
    std::uint64_t position_ = 0;
};

Bytes read_whole_file(const std::filesystem::path& path);
void write_whole_file(const std::filesystem::path& path, ByteView bytes);

}  // namespace tracefab
