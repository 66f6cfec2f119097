cmake_minimum_required(VERSION 3.22)
project(tracefab VERSION 0.1.0 DESCRIPTION "Cycle-accurate simulator of the CoreSight trace fabric" LANGUAGES CXX)

option(BUILD_TESTING "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
find_package(fmt QUIET)
find_package(nlohmann_json QUIET)
find_path(OPENCSD_HEADERS opencsd.h)
if(PROJECT_IS_TOP_LEVEL OR (fmt_FOUND AND nlohmann_json_FOUND AND OPENCSD_HEADERS))
    set(can_build_program ON)
endif()
option(TRACEFAB_PROGRAM "Build the program tracefab. The models alone need only SystemC" ${can_build_program})
option(TRACEFAB_WERROR "Treat warnings as errors" OFF)
option(TRACEFAB_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(TRACEFAB_FUZZ "Build the libFuzzer target, which needs Clang" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

# SystemC's headers cost more to compile than most of our files, so each folder is one translation unit.
if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)

# -Wmissing-field-initializers would forbid designated initialisers that rely on defaults.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${TRACEFAB_WERROR}>:-Werror>)

function(tracefab_sanitize target)
    if(TRACEFAB_SANITIZE)
        target_compile_options(${target} PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
        # It compiles about as fast as -O0, and the tests run several times faster.
        target_compile_options(${target} PRIVATE $<$<CONFIG:Debug>:-Og>)
        target_compile_definitions(${target} PUBLIC _GLIBCXX_ASSERTIONS)
        target_link_options(${target} PUBLIC -fsanitize=address,undefined)
    endif()
endfunction()

# Makes the library tracefab_FOLDER from every source file under FOLDER. USES names other folders.
function(tracefab_folder folder)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PUBLIC;PRIVATE")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(TRANSFORM arg_USES PREPEND tracefab_)
    add_library(tracefab_${folder} STATIC ${sources})
    target_link_libraries(tracefab_${folder} PUBLIC ${arg_USES} ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
    target_compile_features(tracefab_${folder} PUBLIC cxx_std_20)
    tracefab_sanitize(tracefab_${folder})
endfunction()

add_subdirectory(models)
if(TRACEFAB_PROGRAM AND PROJECT_IS_TOP_LEVEL)
    add_subdirectory(src)
    include(src/cli/package.cmake)
elseif(TRACEFAB_PROGRAM)
    add_subdirectory(src EXCLUDE_FROM_ALL)
endif()
if(BUILD_TESTING AND TRACEFAB_PROGRAM AND PROJECT_IS_TOP_LEVEL)
    enable_testing()
    add_subdirectory(traces)
    add_subdirectory(tests)
endif()
