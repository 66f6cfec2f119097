#include "workload/stacks/stack_moves.hpp"

#include <stdexcept>

#include "tracefab/formats/isa/aarch64.hpp"
#include "tracefab/formats/isa/rv64.hpp"

namespace tracefab {

const StackAbi& stack_abi_of(const Isa& isa) {
    switch (isa.elf_machine) {
        case aarch64::isa.elf_machine: return aarch64::stack_abi;
        case rv64::isa.elf_machine: return rv64::stack_abi;
        default: throw std::invalid_argument("the instruction set has no stack ABI");
    }
}

}  // namespace tracefab
