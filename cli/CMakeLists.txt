add_executable(elastic_cli
  command.cpp command_line.cpp fusion_model.cpp inspect.cpp kernels.cpp main.cpp model.cpp rewrite.cpp terminal.cpp)
set_target_properties(elastic_cli PROPERTIES OUTPUT_NAME elastic RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(elastic_cli PRIVATE elastic_prepare CLI11::CLI11 nlohmann_json::nlohmann_json)
# It must run when copied to a machine with an older C++ runtime.
target_link_options(elastic_cli PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
# Parsing a few options gains nothing from optimisation, which takes most of the time to compile it.
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS ELASTIC_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O0)

add_subdirectory(views)
target_link_libraries(elastic_cli PRIVATE elastic_report_file elastic_views)
