file(READ self_test.ptx self_test_ptx)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS self_test.ptx)
configure_file(self_test_ptx.cpp.in self_test_ptx.cpp @ONLY)

add_executable(elastic_cli
  command.cpp command_line.cpp completion.cpp main.cpp manual.cpp progress_bar.cpp setting_options.cpp terminal.cpp
  preload.cpp report_watch.cpp run.cpp run_summary.cpp supervisor.cpp temporary_folder.cpp
  group_signals.cpp obstacles.cpp process_name.cpp program_file.cpp
  mps_client.cpp mps_control.cpp mps_folder.cpp mps_keeper.cpp
  compare.cpp comparison.cpp outputs.cpp statistics.cpp
  checks.cpp doctor.cpp driver_calls.cpp machine.cpp self_test.cpp workload.cpp ${CMAKE_CURRENT_BINARY_DIR}/self_test_ptx.cpp
  cache.cpp cache_files.cpp gpu_models.cpp inspect.cpp kernels.cpp prepare.cpp rewrite.cpp
  fusion_model.cpp model.cpp)
set_target_properties(elastic_cli PROPERTIES OUTPUT_NAME elastic RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(elastic_cli PRIVATE .)
target_link_libraries(elastic_cli PRIVATE elastic_measure elastic_plan elastic_prepare CLI11::CLI11 nlohmann_json::nlohmann_json)
# It must run when copied to a machine with an older C++ runtime.
target_link_options(elastic_cli PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
set_source_files_properties(command_line.cpp manual.cpp PROPERTIES COMPILE_DEFINITIONS ELASTIC_VERSION="${PROJECT_VERSION}")
# Options and small tables gain nothing from optimisation, which takes most of the time to compile them.
set_source_files_properties(cache.cpp command_line.cpp comparison.cpp doctor.cpp model.cpp prepare.cpp PROPERTIES COMPILE_OPTIONS -O0)

# A distribution may name the library's folder lib64 or lib/x86_64-linux-gnu.
set(lib_from_bin ..)
cmake_path(APPEND lib_from_bin "${CMAKE_INSTALL_LIBDIR}")
set_source_files_properties(preload.cpp PROPERTIES COMPILE_DEFINITIONS ELASTIC_LIB_FROM_BIN="${lib_from_bin}")

set(advise advise.cpp advise_kernels.cpp advise_output.cpp)
target_sources(elastic_cli PRIVATE ${advise})
target_link_libraries(elastic_cli PRIVATE elastic_predict)
set_source_files_properties(${advise} PROPERTIES COMPILE_OPTIONS -O0)
include(advise_built_in.cmake)

add_subdirectory(views)
target_link_libraries(elastic_cli PRIVATE elastic_report_file elastic_views)

# The command prints its own man page and completions, so they cannot go stale.
if(NOT CMAKE_CROSSCOMPILING)
  set(share ${CMAKE_CURRENT_BINARY_DIR}/share)
  file(MAKE_DIRECTORY ${share}/man/man1 ${share}/bash-completion/completions ${share}/zsh/site-functions
    ${share}/fish/vendor_completions.d)
  add_custom_command(TARGET elastic_cli POST_BUILD WORKING_DIRECTORY ${share}
    COMMAND elastic_cli manual > man/man1/elastic.1
    COMMAND elastic_cli completion bash > bash-completion/completions/elastic
    COMMAND elastic_cli completion zsh > zsh/site-functions/_elastic
    COMMAND elastic_cli completion fish > fish/vendor_completions.d/elastic.fish)
endif()
