find_package(SystemCLanguage CONFIG QUIET)
if(TARGET SystemC::systemc)
    set(systemc_target SystemC::systemc)
else()
    pkg_check_modules(systemc REQUIRED IMPORTED_TARGET GLOBAL systemc)
    set(systemc_target PkgConfig::systemc)
endif()

# SystemC puts the C++ standard that it was built with into a link symbol, so find the one that links.
if(NOT TRACEFAB_SYSTEMC_STANDARD)
    include(CheckCXXSourceCompiles)
    set(CMAKE_REQUIRED_LIBRARIES ${systemc_target})
    foreach(standard 201703L 202002L 201402L)
        set(CMAKE_REQUIRED_DEFINITIONS -DSC_CPLUSPLUS=${standard})
        check_cxx_source_compiles("#include <systemc>\nint sc_main(int, char**) { return 0; }" systemc_is_${standard})
        if(systemc_is_${standard})
            set(TRACEFAB_SYSTEMC_STANDARD ${standard} CACHE STRING "SC_CPLUSPLUS of the SystemC library")
            break()
        endif()
    endforeach()
    if(NOT TRACEFAB_SYSTEMC_STANDARD)
        message(FATAL_ERROR "SystemC does not link as C++14, 17 or 20; set TRACEFAB_SYSTEMC_STANDARD")
    endif()
endif()

# Headers are included as "tracefab/FOLDER/FILE.hpp", in the tree as after installation.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include/tracefab SYMBOLIC)

tracefab_folder(formats)
target_include_directories(tracefab_formats PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)

tracefab_folder(base USES formats PUBLIC ${systemc_target})
target_compile_definitions(tracefab_base PUBLIC SC_CPLUSPLUS=${TRACEFAB_SYSTEMC_STANDARD} SC_INCLUDE_DYNAMIC_PROCESSES)

tracefab_folder(links USES base)
tracefab_folder(tpiu USES base)
