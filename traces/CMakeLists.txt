find_program(TRACEFAB_AARCH64_CXX aarch64-linux-gnu-g++ REQUIRED)

add_custom_target(workloads ALL)

# Cross-compiles SOURCE, with any further flags, to build/PRESET/traces/NAME as part of the target `workloads`.
function(tracefab_guest name source)
    cmake_path(ABSOLUTE_PATH source)
    set(program ${PROJECT_BINARY_DIR}/traces/${name})
    add_custom_command(OUTPUT ${program} DEPENDS ${source} DEPFILE ${program}.d VERBATIM
        COMMAND ${TRACEFAB_AARCH64_CXX} -std=c++20 -O2 -Wall -Wextra -Werror -fno-exceptions -fno-rtti
                -MMD -MF ${program}.d -o ${program} ${source} -Wl,--as-needed ${ARGN})
    add_custom_target(guest_${name} DEPENDS ${program})
    add_dependencies(workloads guest_${name})
endfunction()

set(freestanding -static -nostdlib -fno-pie -fno-stack-protector -fno-tree-loop-distribute-patterns)
tracefab_guest(sort sort.cpp ${freestanding} -fno-optimize-sibling-calls --param=case-values-threshold=4)
tracefab_guest(sleep sleep.cpp ${freestanding})
tracefab_guest(spin spin.cpp ${freestanding})
tracefab_guest(straight straight.cpp ${freestanding})
tracefab_guest(hello hello.cpp)
tracefab_guest(fork fork.cpp ${freestanding})
tracefab_guest(tree tree.cpp)
# The other programs that are not PIE lie at 0x400000.
tracefab_guest(tree_fixed tree.cpp -no-pie -Wl,-Ttext-segment=0x10000000)
