find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

tracefab_folder(config USES formats PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(tracefab_config PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

tracefab_folder(files USES config)
