#include "software/guest/selftests/host_line.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <sstream>

#include "host/folders.hpp"
#include "host/input_error.hpp"

namespace tracefab::guest {
namespace {

constexpr std::size_t head_size = 4 * kibibyte;
constexpr std::size_t pipe_size = 64 * kibibyte;
static_assert(head_size + pipe_size < HostLine::request_size);

constexpr const char* status_property = "tracefab,status";
constexpr const char* data_property = "tracefab,data";

std::string marker_of(const std::string& property) {
    return "Here lies " + property;
}

}  // namespace

std::map<std::string, std::string> HostLine::mailbox() {
    constexpr std::size_t most_status = 64;
    std::map<std::string, std::string> properties;
    for (const auto& [name, size] : {std::pair{status_property, most_status}, {data_property, most_data}}) {
        (properties[name] = marker_of(name)).resize(size - 1);  // A text gets a null.
    }
    return properties;
}

HostLine::HostLine(std::span<std::uint8_t> ram) : ram_(ram) {
    std::array<int, 2> ends{};
    require_call(pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0, "a pipe", "made");
    ours_ = Descriptor(ends[0]);
    theirs_ = Descriptor(ends[1]);  // QEMU opens it anew, and then it blocks.
    require_call(fcntl(ours_.number(), F_SETPIPE_SZ, static_cast<int>(pipe_size)) == pipe_size, "a pipe", "sized");
}

std::optional<std::vector<std::string>> HostLine::next_request() {
    while (head_.size() != head_size) {
        std::array<char, head_size> piece{};
        const std::size_t wanted = padding_left_ != 0 ? std::min(padding_left_, head_size) : head_size - head_.size();
        const ssize_t size = read(ours_.number(), piece.data(), wanted);
        if (size <= 0) {
            return std::nullopt;
        }
        if (padding_left_ != 0) {
            padding_left_ -= size;
        } else {
            head_.append(piece.data(), size);
        }
    }
    padding_left_ = request_size - head_size;
    const std::string head = std::exchange(head_, {});
    // One that may have been cut short has no words.
    std::istringstream lines(head.back() == '\0' ? head.substr(0, head.find('\0')) : "");
    std::vector<std::string> words;
    for (std::string word; std::getline(lines, word);) {
        words.push_back(word);
    }
    return words;
}

void HostLine::answer(const std::string& status, std::string_view data) {
    if (status_.empty()) {
        status_ = find(status_property);
        data_ = find(data_property);
    }
    const std::string line = status + '\n';
    std::copy_n(line.begin(), std::min(line.size(), status_.size()), status_.begin());
    std::copy_n(data.begin(), std::min(data.size(), data_.size()), data_.begin());
}

std::span<std::uint8_t> HostLine::find(const std::string& property) const {
    // On arm64 a tree is no larger than this, and QEMU aligns it so.
    constexpr std::size_t room_for_tree = 2 * mebibyte;
    constexpr std::string_view tree_magic = "\xd0\x0d\xfe\xed";
    const std::size_t size = mailbox().at(property).size() + 1;
    for (std::size_t start = 0; start + room_for_tree <= ram_.size(); start += room_for_tree) {
        const std::string_view tree(reinterpret_cast<const char*>(&ram_[start]), room_for_tree);
        const std::size_t found = tree.starts_with(tree_magic) ? tree.find(marker_of(property)) : tree.size();
        if (found <= tree.size() - size) {
            return ram_.subspan(start + found, size);
        }
    }
    throw InputError("--selftests", "the kernel has not left its device tree where it was loaded");
}

}  // namespace tracefab::guest
