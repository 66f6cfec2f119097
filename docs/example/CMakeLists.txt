cmake_minimum_required(VERSION 3.22)
project(own_simulation LANGUAGES CXX)

# With -DTRACEFAB_URL=..., tracefab is fetched and built here. Otherwise it must be installed.
if(TRACEFAB_URL)
    include(FetchContent)
    FetchContent_Declare(tracefab GIT_REPOSITORY ${TRACEFAB_URL} GIT_TAG main)
    FetchContent_MakeAvailable(tracefab)
else()
    find_package(tracefab REQUIRED)
endif()

add_executable(own_sc_main own_sc_main.cpp)
target_link_libraries(own_sc_main PRIVATE tracefab::models)

add_executable(own_cpu own_cpu.cpp)
target_link_libraries(own_cpu PRIVATE tracefab::models)
