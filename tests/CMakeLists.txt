find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

add_library(test_support STATIC support/main.cpp support/host.cpp support/judges.cpp support/qemu_log.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC Catch2::Catch2 rapidcheck tracefab_formats)
target_compile_definitions(test_support PUBLIC TRACEFAB_CATCH_VERSION=${Catch2_VERSION_MAJOR})
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(support/host.cpp PROPERTIES COMPILE_DEFINITIONS
    "TRACEFAB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";TRACEFAB_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

file(GLOB model_support_sources CONFIGURE_DEPENDS models/support/*.cpp)
add_library(model_support STATIC ${model_support_sources})
target_link_libraries(model_support PUBLIC test_support tracefab_base)

# The sanitizer build needs only these.
add_custom_target(unit_tests)

# Makes the program test_NAME from the sources under FOLDER, whose last part is NAME.
function(tracefab_tests folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "LINK;NEEDS;ALONE;EXCEPT")
    cmake_path(GET folder FILENAME name)
    add_executable(test_${name})
    tracefab_sources(test_${name} ${folder} ALONE ${arg_ALONE} EXCEPT ^guests/ ${arg_EXCEPT})
    target_link_libraries(test_${name} PRIVATE test_support ${arg_LINK})
    # Catch2's macros are slow to optimise, and the work is done in the libraries.
    target_compile_options(test_${name} PRIVATE -O0)
    if(arg_NEEDS)
        add_dependencies(test_${name} ${arg_NEEDS})
    endif()
    if(NOT arg_LABEL)
        set(arg_LABEL unit)
        add_dependencies(unit_tests test_${name})
    endif()
    catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600
        SKIP_REGULAR_EXPRESSION "SKIPPED:" ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

tracefab_tests(models/formats LINK tracefab_formats)
tracefab_tests(models/base LINK model_support)
tracefab_tests(models/links LINK model_support tracefab_links)
tracefab_tests(models/tpiu LINK model_support tracefab_links tracefab_tpiu)
tracefab_tests(models/tmc LINK model_support tracefab_tmc tracefab_system)
tracefab_tests(models/system LINK model_support tracefab_system)
tracefab_tests(models/cpu LINK model_support tracefab_cpu)
tracefab_tests(models/etm4 LINK model_support tracefab_cpu tracefab_etm4 tracefab_decode)
tracefab_tests(models/riscv LINK model_support tracefab_cpu tracefab_riscv tracefab_system tracefab_decode)
tracefab_tests(calibration LABEL judged LINK model_support tracefab_cpu tracefab_etm4 tracefab_decode)

add_executable(own_sc_main ../docs/example/own_sc_main.cpp)
target_link_libraries(own_sc_main PRIVATE tracefab::models)
add_dependencies(unit_tests own_sc_main)
# Tests build these outside the tree. Here they meet the compiler's warnings and the linter.
add_library(examples OBJECT ../docs/example/own_cpu.cpp ../docs/example/own_component/own_component.cpp)
target_link_libraries(examples PRIVATE tracefab::simulator)
set_target_properties(examples PROPERTIES UNITY_BUILD OFF)
add_executable(own_types ../docs/example/own_types/main.cpp)
target_link_libraries(own_types PRIVATE tracefab::simulator)
add_test(NAME "embedding: a user's own sc_main" COMMAND own_sc_main)
set_tests_properties("embedding: a user's own sc_main" PROPERTIES LABELS unit TIMEOUT 600)

tracefab_tests(src/host LINK tracefab_host)
tracefab_tests(src/text LINK tracefab_text)
tracefab_guest(hello_fixed ../traces/hello.cpp -no-pie)
tracefab_guest(hello_static_pie ../traces/hello.cpp -static-pie)
tracefab_guest(late_library src/workload/guests/late_library.cpp)
tracefab_guest(mishap src/workload/guests/mishap.cpp -static)
tracefab_guest(family src/workload/guests/family.cpp -fno-threadsafe-statics)
tracefab_guest(frames src/workload/guests/frames.cpp -no-pie -fno-omit-frame-pointer --param=case-values-threshold=4)
tracefab_tests(src/workload LINK tracefab_workload NEEDS workloads)
tracefab_tests(src/config LINK tracefab_config)
tracefab_tests(src/platform LINK tracefab_catalogue model_support)
tracefab_tests(src/files LINK tracefab_workload PkgConfig::recording_libraries NEEDS workloads)
tracefab_tests(src/decode LINK tracefab_decode)
tracefab_tests(src/machine LINK tracefab_catalogue model_support)
tracefab_tests(src/software LINK tracefab_catalogue model_support)
tracefab_tests(src/verify LABEL judged LINK tracefab_run NEEDS tracefab)
tracefab_tests(src/report LINK tracefab_report)
tracefab_tests(src/expect LINK tracefab_expect)
tracefab_tests(src/batch LINK tracefab_batch)

# What the tests of the whole program share.
add_library(tool_support STATIC end_to_end/terminal.cpp end_to_end/tool.cpp)
target_link_libraries(tool_support PUBLIC test_support tracefab_decode)
target_compile_options(tool_support PRIVATE -O0)
add_dependencies(tool_support tracefab workloads)

tracefab_guest(scenes end_to_end/guests/scenes.cpp)
tracefab_guest(scenes_static end_to_end/guests/scenes.cpp -static)
tracefab_guest(shifting_code end_to_end/guests/shifting_code.cpp -static)
tracefab_guest(newer end_to_end/guests/newer.cpp -static)
tracefab_tests(end_to_end LABEL judged LINK tool_support tracefab_batch NEEDS own_types EXCEPT ^terminal.cpp ^tool.cpp)
tracefab_tests(random LABEL judged LINK tracefab_decode tracefab_workload NEEDS tracefab)

add_subdirectory(rtl/verilog)
file(GLOB twin_sources CONFIGURE_DEPENDS rtl/twin/*.cpp)
add_library(twin STATIC ${twin_sources})
target_link_libraries(twin PUBLIC model_support tracefab_links tracefab_tmc tracefab_system verilated_twin)
tracefab_tests(rtl LABEL judged LINK twin tracefab_run EXCEPT ^twin/)

# Only ./dev test --full runs these.
tracefab_tests(full LABEL full LINK tool_support)
add_test(NAME "each header compiles alone" COMMAND ${PROJECT_SOURCE_DIR}/.ci/headers ${PROJECT_BINARY_DIR}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties("each header compiles alone" PROPERTIES LABELS full TIMEOUT 3600)

# Only ./dev newer-qemu runs these.
tracefab_guest(relay newer_qemu/guests/relay.cpp -static -nostdlib -fno-pie -fno-stack-protector)
tracefab_tests(newer_qemu LABEL newer-qemu LINK tool_support)
target_sources(test_newer_qemu PRIVATE src/workload/capture/tree_replay.cpp)

file(GLOB fuzz_target_sources CONFIGURE_DEPENDS fuzz/targets/*.cpp)
add_library(fuzz_targets STATIC ${fuzz_target_sources})
target_link_libraries(fuzz_targets PUBLIC model_support tracefab_batch PRIVATE PkgConfig::recording_libraries)
target_compile_options(fuzz_targets PRIVATE -O0)
tracefab_tests(fuzz LABEL judged LINK fuzz_targets NEEDS tracefab EXCEPT /)
# Any compiler builds the fuzzer's entry points, so that they are linted. Only Clang can make a program of them.
add_library(fuzz_engine OBJECT fuzz/engine/entry.cpp fuzz/engine/mutator.cpp)
target_link_libraries(fuzz_engine PUBLIC fuzz_targets)
if(TRACEFAB_FUZZ)
    add_executable(fuzzer)
    target_link_libraries(fuzzer PRIVATE fuzz_engine -fsanitize=fuzzer)
    add_dependencies(fuzzer tracefab)
endif()

file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(benchmarks ${benchmark_sources})
# It declares sc_main, as SystemC does.
set_source_files_properties(benchmarks/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(benchmarks PRIVATE twin test_support tracefab_cpu tracefab_decode tracefab_workload)
add_dependencies(benchmarks tracefab workloads)
