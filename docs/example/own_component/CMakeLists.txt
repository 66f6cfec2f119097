cmake_minimum_required(VERSION 3.22)
project(own_component LANGUAGES CXX)

find_package(tracefab REQUIRED COMPONENTS simulator)
add_executable(own_component own_component.cpp)
target_link_libraries(own_component PRIVATE tracefab::simulator)
