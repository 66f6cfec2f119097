# The libraries that the simulator links with, for our build and for a program that links with the installed one.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
pkg_check_modules(recording_libraries REQUIRED IMPORTED_TARGET GLOBAL libelf libzstd libdeflate)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(opencsd REQUIRED IMPORTED_TARGET GLOBAL libopencsd)
# OpenCSD's pkg-config file leaves out its C interface, and Debian's libfdt has no such file.
find_library(OPENCSD_C_API opencsd_c_api HINTS ${opencsd_LIBDIR} REQUIRED)
find_library(FDT_LIBRARY fdt REQUIRED)
