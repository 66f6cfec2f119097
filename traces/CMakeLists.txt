find_program(TRACEFAB_AARCH64_CXX aarch64-linux-gnu-g++ REQUIRED)
find_program(TRACEFAB_RV64_CXX riscv64-linux-gnu-g++ REQUIRED)

add_custom_target(workloads ALL)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/traces/rv64 ${PROJECT_BINARY_DIR}/traces/armv9)

function(tracefab_cross_compile compiler program source)
    add_custom_command(OUTPUT ${program} DEPENDS ${source} DEPFILE ${program}.d VERBATIM COMMAND_EXPAND_LISTS
        COMMAND ${compiler} -std=c++20 -O2 -Wall -Wextra $<$<BOOL:${TRACEFAB_WERROR}>:-Werror> -fno-exceptions -fno-rtti
                -MMD -MF ${program}.d -o ${program} ${source} -Wl,--as-needed ${ARGN})
endfunction()

# Cross-compiles SOURCE, with any further flags, as part of the target `workloads`: for AArch64 to
# build/PRESET/traces/NAME, and for RV64GC to build/PRESET/traces/rv64/NAME.
function(tracefab_guest name source)
    cmake_path(ABSOLUTE_PATH source)
    set(folder ${PROJECT_BINARY_DIR}/traces)
    tracefab_cross_compile(${TRACEFAB_AARCH64_CXX} ${folder}/${name} ${source} ${ARGN})
    set(programs ${folder}/${name})
    if(NOT -static-pie IN_LIST ARGN) # glibc 2.36 lacks it on RISC-V.
        tracefab_cross_compile(${TRACEFAB_RV64_CXX} ${folder}/rv64/${name} ${source} ${ARGN})
        list(APPEND programs ${folder}/rv64/${name})
    endif()
    add_custom_target(guest_${name} DEPENDS ${programs})
    add_dependencies(workloads guest_${name})
endfunction()

# The same to build/PRESET/traces/armv9/NAME, with pointer authentication, BTI and SVE.
function(tracefab_armv9_guest name source)
    cmake_path(ABSOLUTE_PATH source)
    set(program ${PROJECT_BINARY_DIR}/traces/armv9/${name})
    tracefab_cross_compile(${TRACEFAB_AARCH64_CXX} ${program} ${source} -march=armv8.5-a+sve -mbranch-protection=standard ${ARGN})
    add_custom_target(guest_armv9_${name} DEPENDS ${program})
    add_dependencies(workloads guest_armv9_${name})
endfunction()

set(freestanding -static -nostdlib -fno-pie -fno-stack-protector -fno-tree-loop-distribute-patterns)
tracefab_guest(sort sort.cpp ${freestanding} -fno-optimize-sibling-calls --param=case-values-threshold=4)
tracefab_guest(sleep sleep.cpp ${freestanding})
tracefab_guest(spin spin.cpp ${freestanding})
tracefab_guest(straight straight.cpp ${freestanding})
set(plain_frames -fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-shrink-wrap -fno-schedule-insns2)
tracefab_guest(chains chains.cpp ${freestanding} ${plain_frames})
tracefab_armv9_guest(chains chains.cpp ${freestanding} ${plain_frames})
tracefab_guest(hello hello.cpp)
tracefab_guest(library library.cpp -static)
tracefab_guest(fork fork.cpp ${freestanding})
tracefab_guest(tree tree.cpp)
# The other programs that are not PIE lie at 0x400000, or for RV64 at 0x10000.
tracefab_guest(tree_fixed tree.cpp -no-pie -Wl,-Ttext-segment=0x10000000)
