#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "tracefab/formats/types.hpp"

namespace tracefab {

/// A completed register access.
struct RegisterAccess {
    Time time;
    unsigned initiator = 0;
    std::string_view component;
    std::string name;
    bool is_write = false;
    std::uint64_t value = 0;
    std::uint32_t offset = 0;
};

using RegisterObserver = std::function<void(const RegisterAccess&)>;

}  // namespace tracefab
