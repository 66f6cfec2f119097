find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)
include(Catch)

add_library(test_support STATIC support/main.cpp support/host.cpp support/judges.cpp support/qemu_log.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC Catch2::Catch2 rapidcheck tracefab_formats)
set_target_properties(test_support PROPERTIES UNITY_BUILD OFF)
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(support/host.cpp PROPERTIES COMPILE_DEFINITIONS
    "TRACEFAB_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";TRACEFAB_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

file(GLOB model_support_sources CONFIGURE_DEPENDS models/support/*.cpp)
add_library(model_support STATIC ${model_support_sources})
target_link_libraries(model_support PUBLIC test_support tracefab_base)

# Makes the program test_NAME from the sources in FOLDER, whose last part is NAME.
function(tracefab_tests folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "LINK;NEEDS")
    cmake_path(GET folder FILENAME name)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE test_support ${arg_LINK})
    # Catch2's macros are slow to optimise, and the work is done in the libraries.
    target_compile_options(test_${name} PRIVATE -O0)
    if(arg_NEEDS)
        add_dependencies(test_${name} ${arg_NEEDS})
    endif()
    if(NOT arg_LABEL)
        set(arg_LABEL unit)
    endif()
    catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600
        SKIP_REGULAR_EXPRESSION "SKIPPED:" ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

tracefab_tests(models/formats LINK tracefab_formats)
tracefab_tests(models/base LINK model_support)
tracefab_tests(src/recording LINK tracefab_workload PkgConfig::recording_libraries NEEDS workloads)
tracefab_guest(hello_fixed ../traces/hello.cpp -no-pie)
tracefab_guest(hello_static_pie ../traces/hello.cpp -static-pie)
tracefab_guest(late_library src/workload/guests/late_library.cpp)
tracefab_guest(mishap src/workload/guests/mishap.cpp -static)
tracefab_tests(src/workload LINK tracefab_workload NEEDS workloads)
