// A recording as sections of fields, for its reader.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "files/recording/layout.hpp"
#include "host/binary_file.hpp"

struct ZSTD_DCtx_s;

namespace tracefab::recording {

/// The fields of one section. They have no offset of their own in the file, so errors give the section's.
class Fields {
public:
    Fields(ByteView bytes, const std::filesystem::path& path, std::uint64_t offset)
        : rest_(bytes), path_(path), offset_(offset) {}

    void require(bool condition, std::string_view cause) const {
        if (!condition) [[unlikely]] {
            throw damage(cause);
        }
    }
    void require_end() const { require(rest_.empty(), "a section goes on after its last field"); }
    InputError damage(std::string_view cause) const;
    /// For what only a later tracefab knows.
    InputError novelty(std::string_view what) const;

    ByteView take(std::uint64_t size) {
        require(size <= rest_.size(), "a section ends inside a field");
        const ByteView taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }
    template <class Number>
    Number get() {
        return get_le<Number>(take(sizeof(Number)));
    }
    /// Passes a field that must be zero, since this tracefab lacks `what`.
    template <class Number>
    void reserved(std::string_view what) {
        if (get<Number>() != 0) {
            throw novelty(what);
        }
    }
    std::size_t count(std::uint64_t most = UINT32_MAX);
    bool flag() { return get<std::uint8_t>() != 0; }
    Address address() { return Address{get<std::uint64_t>()}; }
    std::string text(std::uint64_t longest);
    Section section();

private:
    ByteView rest_;
    const std::filesystem::path& path_;
    std::uint64_t offset_;
};

class SectionFile {
public:
    /// Reads the header and the trailer.
    explicit SectionFile(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return file_.path(); }
    std::uint64_t size() const { return file_.size(); }
    std::uint32_t version() const { return version_; }
    const Section& directory() const { return directory_; }

    /// Refuses a section that fails its checksum, or would unpack to more than `most_bytes`.
    void check(const Section& section, std::uint64_t most_bytes);
    Bytes check_and_unpack(const Section& section, std::uint64_t most_bytes);
    /// Of a section that has been checked. Valid until the next call.
    Fields fields_of(const Section& section);

private:
    void read_header();
    void read_trailer();
    void load(const Section& section);
    void unpack_loaded(const Section& section, Bytes& out);
    InputError damage_in(const Section& section, std::string_view cause) const;

    FileReader file_;
    std::uint32_t version_ = 0;
    Section directory_;
    std::shared_ptr<ZSTD_DCtx_s> context_;
    Bytes stored_;
    Bytes unpacked_;
};

}  // namespace tracefab::recording
