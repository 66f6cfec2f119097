#include "software/guest/cpio.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "tracefab/formats/types.hpp"

namespace tracefab::cpio {
namespace {

constexpr std::string_view newc_magic = "070701";
constexpr std::string_view trailer_name = "TRAILER!!!";
constexpr std::uint64_t alignment = 4;
constexpr std::size_t digits = 8;

/// The numbers of a header that matter here, by their place.
enum Number : std::uint8_t { Inode = 0, Mode = 1, Links = 4, Size = 6, NameSize = 11, Numbers = 13 };

}  // namespace

void Writer::add(const std::string& name, std::uint32_t mode, ByteView content) {
    if (content.size() > std::numeric_limits<std::uint32_t>::max()) {
        throw InputError(name, "a file in an archive must be smaller than 4 GiB");
    }
    std::array<std::uint64_t, Numbers> header{};
    header[Inode] = ++entries_;
    header[Mode] = mode;
    header[Links] = 1;
    header[Size] = content.size();
    header[NameSize] = name.size() + 1;
    file_.write(newc_magic);
    for (const std::uint64_t number : header) {
        file_.write(fmt::format("{:0{}x}", number, digits));
    }
    file_.write(std::string_view(name.c_str(), name.size() + 1));
    pad();
    file_.write(content);
    pad();
}

void Writer::pad() {
    file_.write(Bytes(round_up(file_.position(), alignment) - file_.position()));
}

void Writer::finish() {
    add(std::string(trailer_name), 0);
    file_.close();
}

void Reader::read_content(const std::function<void(ByteView)>& take) {
    for (file_.seek(content_start_); file_.position() != content_end_;) {
        take(file_.read(std::min(content_end_ - file_.position(), mebibyte)));
    }
}

std::optional<Entry> Reader::next() {
    file_.seek(round_up(content_end_, alignment));
    if (!std::ranges::equal(file_.read(newc_magic.size()), bytes_of(newc_magic))) {
        throw file_.error("no entry of a cpio archive begins here");
    }
    std::array<std::uint32_t, Numbers> header{};
    for (std::uint32_t& number : header) {
        std::array<char, digits> text{};
        std::ranges::copy(file_.read(digits), text.begin());
        constexpr int hexadecimal = 16;
        if (std::from_chars(text.begin(), text.end(), number, hexadecimal).ptr != text.end()) {
            throw file_.error("the header of an entry is damaged");
        }
    }
    const Bytes name = file_.read(header[NameSize]);
    content_start_ = round_up(file_.position(), alignment);
    content_end_ = content_start_ + header[Size];
    Entry entry{{name.begin(), std::ranges::find(name, 0)}, header[Mode], header[Size], header[Inode], header[Links]};
    // A file may have the trailer's name, but not its mode.
    return entry.name != trailer_name || entry.mode != 0 ? std::optional(std::move(entry)) : std::nullopt;
}

}  // namespace tracefab::cpio
