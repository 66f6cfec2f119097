#pragma once

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace tracefab::qemu {

/// Reads through the host's kernel, which turns a bad pointer into an error, not a crash.
struct GuestMemory {
    std::uintptr_t base = 0;

    /// Empty if the pointer is bad.
    std::string bytes(std::uint64_t address, std::size_t size) const {
        if (address == 0) {
            return {};
        }
        std::string copy(size, '\0');
        // NOLINTNEXTLINE(performance-no-int-to-ptr): guest addresses are numbers
        const iovec from{reinterpret_cast<void*>(base + address), size};
        const iovec to{copy.data(), size};
        const ssize_t copied = process_vm_readv(gettid(), &to, 1, &from, 1, 0);
        const bool is_forbidden = copied < 0 && errno != EFAULT;
        return copied == std::ssize(copy) || (is_forbidden && copy_through_pipe(from, to)) ? copy : std::string();
    }

    template <class Value>
    std::optional<Value> value(std::uint64_t address) const {
        const std::string copy = bytes(address, sizeof(Value));
        if (copy.empty()) {
            return std::nullopt;
        }
        Value read{};
        std::memcpy(&read, copy.data(), sizeof(read));
        return read;
    }

    std::optional<std::string> text(std::uint64_t address) const {
        constexpr std::size_t step = 256;  // Divides every page size.
        std::string whole;
        for (;;) {
            const std::string part = bytes(address + whole.size(), step - (address + whole.size()) % step);
            if (part.empty()) {
                return std::nullopt;
            }
            const std::size_t end = part.find('\0');
            whole += part.substr(0, end);
            if (end != std::string::npos) {
                return whole;
            }
        }
    }

    /// A list like argv.
    std::optional<std::vector<std::string>> texts(std::uint64_t address) const {
        std::vector<std::string> all;
        for (; address != 0; address += sizeof(std::uint64_t)) {
            const auto pointer = value<std::uint64_t>(address);
            if (pointer == 0U) {
                break;
            }
            const auto one = pointer ? text(*pointer) : std::nullopt;
            if (!one) {
                return std::nullopt;
            }
            all.push_back(*one);
        }
        return all;
    }

private:
    /// Second best, because other threads of the guest can notice the descriptors.
    static bool copy_through_pipe(const iovec& from, const iovec& to) {
        std::array<int, 2> ends{};
        if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) {
            return false;
        }
        const auto size = static_cast<ssize_t>(from.iov_len);
        const bool copied = writev(ends[1], &from, 1) == size && readv(ends[0], &to, 1) == size;
        close(ends[0]);
        close(ends[1]);
        return copied;
    }
};

}  // namespace tracefab::qemu
