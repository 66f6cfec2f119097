#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "host/binary_file.hpp"
#include "tracefab/formats/stp/message.hpp"

namespace tracefab {

/// Has OpenCSD decode the bytes of one STM. It starts at the first ASYNC, and after an error at the next.
class StpReader {
public:
    StpReader();
    StpReader(const StpReader&) = delete;
    StpReader& operator=(const StpReader&) = delete;

    /// Places count all bytes that it has been fed.
    std::function<void(const stp::PlacedMessage&)> on_message = [](const stp::PlacedMessage& /*message*/) {};
    /// For a MERR, with its master, and for a GERR.
    std::function<void(std::optional<stp::Master>)> on_loss = [](std::optional<stp::Master> /*master*/) {};
    std::function<void(std::uint64_t place)> on_error = [](std::uint64_t /*place*/) {};

    void feed(ByteView bytes);
    /// The next bytes do not follow on. Returns whether it had been in step.
    bool interrupt();

private:
    struct Element;

    void decode(std::uint8_t byte);
    void watch_for_sync(std::uint8_t byte);

    std::unique_ptr<void, void (*)(void*)> tree_;
    std::vector<std::function<void()>> found_;  ///< They may throw, which must not happen inside OpenCSD.
    std::uint64_t place_ = 0;
    unsigned ones_ = 0;  ///< Nibbles in a row.
    bool is_in_step_ = false;
};

/// Cuts an STM's bytes, which begin with an ASYNC, after their last whole message.
Bytes whole_messages(ByteView bytes);

}  // namespace tracefab
