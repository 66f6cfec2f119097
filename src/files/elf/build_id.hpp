#pragma once

#include <string>

#include "host/binary_file.hpp"

namespace tracefab {

/// In hexadecimal. Empty if the bytes are not ELF, or have none.
std::string build_id_of(ByteView file);

}  // namespace tracefab
