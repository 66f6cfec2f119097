cmake_minimum_required(VERSION 3.22)
project(own_types LANGUAGES CXX)

find_package(tracefab REQUIRED COMPONENTS simulator)
add_executable(own_types main.cpp)
target_link_libraries(own_types PRIVATE tracefab::simulator)
