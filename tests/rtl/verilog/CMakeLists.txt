# Verilator sets VERILATOR_ROOT itself.
if(POLICY CMP0144)
    cmake_policy(SET CMP0144 NEW)
endif()
find_package(verilator 5 REQUIRED)

# Generated code, so neither our warnings nor the lint apply to it.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
add_library(verilated_twin STATIC)
set_target_properties(verilated_twin PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
# Ninja makes what this target depends on before it notices that a source file has gone, so take only the flags.
foreach(property IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET verilated_twin APPEND PROPERTY ${property} $<TARGET_PROPERTY:tracefab_base,INTERFACE_${property}>)
endforeach()
target_link_libraries(verilated_twin INTERFACE tracefab_base)

# The twin is the baseline for speed, so it gets every optimisation that Verilator's manual recommends.
set(arguments -Wall --default-language 1364-2005 -O3 --x-assign fast --x-initial fast --noassert)
if(NOT TRACEFAB_WERROR)
    list(APPEND arguments -Wno-fatal)
endif()
verilate(verilated_twin SOURCES fabric.v INCLUDE_DIRS . VERILATOR_ARGS ${arguments}
         OPT_FAST -O3 OPT_GLOBAL -O2 OPT_SLOW -O0)
verilate(verilated_twin SOURCES dma.v INCLUDE_DIRS . VERILATOR_ARGS ${arguments} OPT_FAST -O1 OPT_SLOW -O0)
verilate(verilated_twin SYSTEMC SOURCES pin_funnel.v INCLUDE_DIRS . VERILATOR_ARGS ${arguments} OPT_SLOW -O0)

get_target_property(headers verilated_twin INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(verilated_twin SYSTEM INTERFACE ${headers})
