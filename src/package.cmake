# What an installation has beside the program, and the Debian package of it all.

# Installs what `tracefab generate WHAT` prints.
function(tracefab_install_generated what name folder)
    set(file ${PROJECT_BINARY_DIR}/generated/${name})
    add_custom_command(OUTPUT ${file} COMMAND tracefab generate ${what} > ${file} DEPENDS tracefab)
    add_custom_target(generated_${what} ALL DEPENDS ${file})
    install(FILES ${file} DESTINATION ${folder})
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/generated)
tracefab_install_generated(man tracefab.1 share/man/man1)
tracefab_install_generated(bash-completion tracefab share/bash-completion/completions)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/tracefab)
install(DIRECTORY docs DESTINATION share/doc/tracefab)

# The simulator as a library.
foreach(part IN ITEMS host text config files workload decode platform machine software catalogue verify report expect
        run batch cli simulator)
    set_target_properties(tracefab_${part} PROPERTIES EXPORT_NAME ${part})
    install(TARGETS tracefab_${part} EXPORT tracefab-simulator ARCHIVE DESTINATION lib)
endforeach()
install(EXPORT tracefab-simulator NAMESPACE tracefab:: DESTINATION lib/cmake/tracefab)
install(FILES src/libraries.cmake DESTINATION lib/cmake/tracefab)
set(headers ${PROJECT_BINARY_DIR}/generated/include)
file(GLOB_RECURSE all_headers CONFIGURE_DEPENDS src/*.hpp)
add_custom_command(OUTPUT ${headers}/tracefab/simulator.hpp DEPENDS ${all_headers} src/copy_headers.cmake
    COMMAND ${CMAKE_COMMAND} -DFROM=${PROJECT_SOURCE_DIR}/src -DTO=${headers} -P ${PROJECT_SOURCE_DIR}/src/copy_headers.cmake)
add_custom_target(generated_headers ALL DEPENDS ${headers}/tracefab/simulator.hpp)
install(DIRECTORY ${headers}/tracefab DESTINATION include)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tracefab project")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The --prepare commands need the keys. They fetch Debian 12's QEMU, since no later release has one that will do.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "debian-archive-keyring, linux-perf, libopencsd-bin")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "openocd, libsystemc-dev, pkg-config")
cmake_host_system_information(RESULT release QUERY DISTRIB_VERSION_CODENAME)
if(release STREQUAL bookworm)
    string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", qemu-user")
    string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS ", qemu-system-arm")
endif()
include(CPack)
