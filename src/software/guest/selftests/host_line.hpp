// How a program in a guest calls the host, so that the host's speed has no bearing on the guest.
//
// Input through a device would arrive whenever QEMU's other thread got to it. So QEMU is made to log a port's output
// to a pipe, and a request is longer than the pipe holds: the thread that runs the CPUs stands in its write until we
// read on. By then the answer is in the mailbox, two properties of the device tree, which Linux shows in sysfs straight
// from where the tree lies in RAM.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "host/descriptor.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::guest {

class HostLine {
public:
    static constexpr std::size_t request_size = 96 * kibibyte;  ///< It is a word on each line, and then nulls.
    static constexpr std::size_t most_data = 512 * kibibyte;

    /// The properties of /chosen that make the mailbox, as texts.
    static std::map<std::string, std::string> mailbox();

    explicit HostLine(std::span<std::uint8_t> ram);

    /// The end of the pipe that QEMU writes to.
    int guests_end() const { return theirs_.number(); }
    /// It does not wait. The guest is held from a request until the next call.
    std::optional<std::vector<std::string>> next_request();
    /// `status` is one short line. Throws InputError if the mailbox is not in the guest's RAM.
    void answer(const std::string& status, std::string_view data);

private:
    std::span<std::uint8_t> find(const std::string& property) const;

    std::span<std::uint8_t> ram_;
    Descriptor ours_;
    Descriptor theirs_;
    std::string head_;
    std::size_t padding_left_ = 0;
    std::span<std::uint8_t> status_;
    std::span<std::uint8_t> data_;
};

}  // namespace tracefab::guest
