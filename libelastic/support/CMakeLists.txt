elastic_layer(support
  SOURCES cuda_libraries.cpp encoding.cpp energy.cpp files.cpp json_field.cpp kernel_names.cpp loading.cpp log.cpp
          mps.cpp options.cpp private_library.cpp process.cpp reason.cpp remedy.cpp rules.cpp settings.cpp
          settings_file.cpp user_text.cpp
  USES Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(elastic_support SYSTEM PRIVATE ${ELASTIC_TOML_INCLUDE_DIR})
target_include_directories(elastic_support SYSTEM PRIVATE ${ELASTIC_RAPIDJSON_INCLUDE_DIR})
target_link_libraries(elastic_support PRIVATE nlohmann_json::nlohmann_json)

cmake_path(GET CUDAToolkit_BIN_DIR PARENT_PATH toolkit_root)
set_source_files_properties(cuda_libraries.cpp PROPERTIES COMPILE_DEFINITIONS ELASTIC_BUILD_TOOLKIT="${toolkit_root}")

# spdlog's own targets would link the shared fmt.
get_target_property(spdlog_includes spdlog::spdlog_header_only INTERFACE_INCLUDE_DIRECTORIES)
target_include_directories(elastic_support SYSTEM PRIVATE ${spdlog_includes})
target_compile_definitions(elastic_support PRIVATE FMT_HEADER_ONLY JSON_NO_IO SPDLOG_DISABLE_DEFAULT_LOGGER SPDLOG_NO_TLS)
