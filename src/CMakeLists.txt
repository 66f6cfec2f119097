find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(recording_libraries REQUIRED IMPORTED_TARGET GLOBAL libelf libzstd zlib)

tracefab_folder(config USES formats PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(tracefab_config PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

tracefab_folder(files USES config PRIVATE PkgConfig::recording_libraries)
tracefab_folder(workload USES files)
