#pragma once

#include <optional>
#include <string_view>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Where the linker put a symbol of any kind. None if the bytes are not ELF, or do not define it.
std::optional<Address> address_of_symbol(ByteView file, std::string_view name);

}  // namespace tracefab
