// A signal handler returns to code that Linux keeps in the vDSO, and QEMU in a page that belongs to no file.
#pragma once

#include <optional>

#include "files/elf/address_space.hpp"
#include "files/elf/mapping.hpp"
#include "host/binary_file.hpp"
#include "tracefab/formats/isa/isa.hpp"

namespace tracefab {

bool is_signal_trampoline(const Isa& isa, ByteView code);

/// Maps `code` at `start`, from an ELF file made for the purpose.
Mapping signal_trampoline_mapping(const Isa& isa, Address start, ByteView code);

/// The start of such a mapping. A recording has none unless some handler of the program returns.
std::optional<Address> find_signal_trampoline(const Isa& isa, const AddressSpace& space);

}  // namespace tracefab
