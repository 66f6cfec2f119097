#include "files/recording/section_file.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>

namespace tracefab::recording {

InputError Fields::damage(std::string_view cause) const {
    return error_at(path_, offset_, fmt::format("the recording is damaged: {}; copy or capture it again", cause));
}

InputError Fields::novelty(std::string_view what) const {
    return error_at(path_, offset_, fmt::format("the recording {}, which this tracefab lacks; use a newer one", what));
}

std::size_t Fields::count(std::uint64_t most) {
    const auto items = get<std::uint32_t>();
    require(items <= most && items <= rest_.size(), "a list is too long");
    return items;
}

std::string Fields::text(std::uint64_t longest) {
    const ByteView letters = take(count(longest));
    return {letters.begin(), letters.end()};
}

Section Fields::section() {
    return {get<std::uint64_t>(), get<std::uint64_t>(), get<std::uint64_t>(), get<std::uint32_t>()};
}

SectionFile::SectionFile(const std::filesystem::path& path) : file_(path), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) {
        throw std::bad_alloc();
    }
    read_header();
    read_trailer();
}

void SectionFile::read_header() {
    const Bytes magic = file_.read(std::min(file_.size(), first_magic.size()));
    if (!std::ranges::equal(magic, bytes_of(first_magic).first(magic.size()))) {
        throw error_at(file_.path(), 0, "this is not a recording; make one with 'tracefab capture'");
    }
    if (file_.size() < header_size) {
        return;  // It has no trailer either.
    }
    version_ = file_.get<std::uint32_t>();
    if (version_ == 0 || version_ > format_version) {
        throw error_at(
            file_.path(), magic.size(),
            fmt::format("the recording has format {}, and this tracefab reads formats up to {}; use a newer one",
                        version_, format_version));
    }
}

void SectionFile::read_trailer() {
    if (file_.size() >= header_size + trailer_size) {
        const std::uint64_t offset = file_.size() - trailer_size;
        file_.seek(offset);
        const Bytes bytes = file_.read(trailer_size);
        Fields trailer(bytes, file_.path(), offset);
        directory_ = trailer.section();
        if (std::ranges::equal(trailer.take(last_magic.size()), bytes_of(last_magic))) {
            trailer.require(directory_.offset <= offset && directory_.stored_size == offset - directory_.offset,
                            "the trailer does not lead to the directory");
            return;
        }
    }
    throw error_at(file_.path(), file_.size(),
                   "the recording is cut off: the file ends without its end marker; copy or capture it again");
}

void SectionFile::check(const Section& section, std::uint64_t most_bytes) {
    if (section.size > most_bytes || section.stored_size > ZSTD_compressBound(section.size) ||
        section.offset > file_.size() || section.stored_size > file_.size() - section.offset) {
        throw damage_in(section, "a section has an impossible size");
    }
    load(section);
    if (checksum_of(stored_) != section.checksum) {
        throw damage_in(section, fmt::format("the {} bytes from here fail their checksum", section.stored_size));
    }
}

Bytes SectionFile::check_and_unpack(const Section& section, std::uint64_t most_bytes) {
    check(section, most_bytes);
    Bytes bytes;
    unpack_loaded(section, bytes);
    return bytes;
}

Fields SectionFile::fields_of(const Section& section) {
    load(section);
    unpack_loaded(section, unpacked_);
    return {unpacked_, path(), section.offset};
}

void SectionFile::load(const Section& section) {
    file_.seek(section.offset);
    stored_.resize(section.stored_size);
    file_.read_into(stored_);
}

void SectionFile::unpack_loaded(const Section& section, Bytes& out) {
    if (ZSTD_getFrameContentSize(stored_.data(), stored_.size()) == section.size) {
        out.resize(section.size);
        if (ZSTD_decompressDCtx(context_.get(), out.data(), out.size(), stored_.data(), stored_.size()) ==
            section.size) {
            return;
        }
    }
    throw damage_in(section, "a section does not decompress to its stated size");
}

InputError SectionFile::damage_in(const Section& section, std::string_view cause) const {
    return Fields({}, path(), section.offset).damage(cause);
}

}  // namespace tracefab::recording
