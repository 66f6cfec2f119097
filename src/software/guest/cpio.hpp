// Archives in cpio's "newc" format, which Linux unpacks as its first file system.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "host/binary_file.hpp"

namespace tracefab::cpio {

struct Entry {
    std::string name;
    std::uint32_t mode = 0;  ///< As in stat: the kind of file, and its permissions.
    std::uint64_t size = 0;
    std::uint32_t inode = 0;  ///< Of the names of one file, only the last has its content.
    std::uint32_t links = 1;
};

class Writer {
public:
    explicit Writer(const std::filesystem::path& path) : file_(path) {}

    void add(const std::string& name, std::uint32_t mode, ByteView content = {});
    void finish();

private:
    void pad();

    FileWriter file_;
    std::uint32_t entries_ = 0;
};

class Reader {
public:
    /// The archive begins at `start` in the file.
    explicit Reader(const std::filesystem::path& path, std::uint64_t start = 0) : file_(path), content_end_(start) {}

    /// Nothing at the trailer. Throws InputError if the archive is damaged or cut off.
    std::optional<Entry> next();
    /// Passes the content of that entry, in pieces.
    void read_content(const std::function<void(ByteView)>& take);

private:
    FileReader file_;
    std::uint64_t content_start_ = 0;
    std::uint64_t content_end_ = 0;
};

}  // namespace tracefab::cpio
