include(libraries.cmake)

tracefab_folder(host USES formats PUBLIC fmt::fmt)
target_include_directories(tracefab_host PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
tracefab_folder(text USES host PRIVATE Boost::boost)
target_include_directories(tracefab_text SYSTEM PRIVATE ${UTFCPP_HEADERS})
# Of base, config uses only the parameter declarations; linking it privately keeps SystemC out of its users.
tracefab_folder(config USES text PRIVATE Boost::boost tracefab_base)
target_include_directories(tracefab_config SYSTEM PRIVATE ${RAPIDJSON_HEADERS} ${UTFCPP_HEADERS})

# QEMU loads these, so they are never sanitized, and they take only headers from the other folders.
function(tracefab_plugin target name)
    add_library(${target} MODULE qemu/${name}/plugin.cpp)
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include)
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME qemu_${name} CXX_VISIBILITY_PRESET hidden
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tracefab)
    install(TARGETS ${target} LIBRARY DESTINATION lib/tracefab)
endfunction()
tracefab_plugin(tracefab_qemu capture)
tracefab_plugin(tracefab_qemu_guest guest)
target_link_libraries(tracefab_qemu_guest PRIVATE ${CMAKE_DL_LIBS})

tracefab_folder(files USES config PRIVATE PkgConfig::recording_libraries ${OPENCSD_C_API} PkgConfig::opencsd)
tracefab_folder(workload USES files)
add_dependencies(tracefab_workload tracefab_qemu)
tracefab_folder(decode USES workload PRIVATE ${OPENCSD_C_API} PkgConfig::opencsd Threads::Threads)
tracefab_folder(platform USES files cpu etm4 riscv stm links tmc trbe tpiu system PRIVATE ${FDT_LIBRARY})
tracefab_folder(machine USES platform workload)
tracefab_folder(verify USES machine decode)
tracefab_folder(software USES machine decode PRIVATE Boost::boost ${FDT_LIBRARY})
add_dependencies(tracefab_software tracefab_qemu_guest)
tracefab_folder(catalogue USES software)
tracefab_folder(report USES verify software)
tracefab_folder(expect USES report PRIVATE PkgConfig::re2)
tracefab_folder(run USES expect catalogue)
tracefab_folder(batch USES run)
tracefab_folder(cli EXCEPT ^main.cpp USES batch PRIVATE Boost::program_options)
target_compile_definitions(tracefab_cli PRIVATE TRACEFAB_VERSION="${PROJECT_VERSION}")

add_executable(tracefab cli/main.cpp)
target_link_libraries(tracefab PRIVATE tracefab_cli)

add_library(tracefab_simulator INTERFACE)
add_library(tracefab::simulator ALIAS tracefab_simulator)
target_link_libraries(tracefab_simulator INTERFACE tracefab_cli)
target_compile_definitions(tracefab_simulator INTERFACE
    TRACEFAB_PREFIX="$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>>")

# The program finds its files relative to itself, so the build folder is laid out like an installation.
set_target_properties(tracefab PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tracefab)
foreach(folder IN ITEMS configs platforms traces)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/tracefab/${folder} SYMBOLIC)
endforeach()
foreach(script IN ITEMS software/guest/guest-init software/guest/guest-modprobe
        software/guest/selftests/guest-perf software/guest/selftests/guest-selftests
        host/prepare/debian-archive host/prepare/prepare-linux host/prepare/prepare-qemu)
    cmake_path(GET script FILENAME name)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR}/share/tracefab/${name} SYMBOLIC)
    install(PROGRAMS ${script} DESTINATION share/tracefab)
endforeach()
install(TARGETS tracefab RUNTIME DESTINATION bin)
install(DIRECTORY ../platforms ../configs ../traces DESTINATION share/tracefab
    FILES_MATCHING PATTERN *.json PATTERN *.tfr PATTERN *.cfg PATTERN *.sh)
