set(self_test commands/doctor/self_test.ptx)
file(READ ${self_test} self_test_ptx)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${self_test})
configure_file(commands/doctor/self_test_ptx.cpp.in self_test_ptx.cpp @ONLY)

add_executable(elastic_cli main.cpp ${CMAKE_CURRENT_BINARY_DIR}/self_test_ptx.cpp
  commands/advise.cpp commands/cache.cpp commands/compare.cpp commands/completion.cpp commands/doctor.cpp
  commands/inspect.cpp commands/manual.cpp commands/model.cpp commands/prepare.cpp commands/replay.cpp
  commands/report.cpp commands/rewrite.cpp commands/run.cpp commands/top.cpp
  commands/advise/caveats.cpp commands/advise/json.cpp commands/advise/kernels.cpp commands/advise/text.cpp
  commands/advise/program_advice.cpp commands/advise/program_json.cpp commands/advise/program_text.cpp
  commands/advise/reasons.cpp commands/advise/region_names.cpp commands/advise/traced_run.cpp
  commands/cache/cache_files.cpp
  commands/compare/comparison.cpp commands/compare/outputs.cpp commands/compare/statistics.cpp
  commands/doctor/checks.cpp commands/doctor/driver_calls.cpp commands/doctor/machine.cpp commands/doctor/self_test.cpp
  commands/doctor/workload.cpp
  commands/input/gpu_models.cpp commands/input/kernels.cpp
  commands/model/fusion_model.cpp
  commands/run/report_watch.cpp commands/run/run_summary.cpp
  mps/client.cpp mps/control.cpp mps/folder.cpp mps/keeper.cpp
  process/group_signals.cpp process/obstacles.cpp process/preload.cpp process/process_name.cpp process/program_file.cpp
  process/supervisor.cpp process/temporary_folder.cpp
  terminal/command.cpp terminal/command_line.cpp terminal/progress_bar.cpp terminal/setting_options.cpp
  terminal/terminal.cpp)
set_target_properties(elastic_cli PROPERTIES OUTPUT_NAME elastic RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_include_directories(elastic_cli PRIVATE . ${PROJECT_SOURCE_DIR})
target_link_libraries(elastic_cli
  PRIVATE elastic_measure elastic_plan elastic_predict elastic_prepare CLI11::CLI11 nlohmann_json::nlohmann_json)
# It must run when copied to a machine with an older C++ runtime.
target_link_options(elastic_cli PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections)
set_source_files_properties(terminal/command_line.cpp commands/manual.cpp
  PROPERTIES COMPILE_DEFINITIONS ELASTIC_VERSION="${PROJECT_VERSION}")
# Options and small tables gain nothing from optimisation, which takes most of the time to compile them.
set_source_files_properties(commands/advise.cpp commands/advise/json.cpp commands/advise/kernels.cpp commands/cache.cpp
  commands/advise/program_advice.cpp commands/advise/program_json.cpp commands/advise/program_text.cpp
  commands/compare/comparison.cpp commands/doctor.cpp commands/model.cpp commands/prepare.cpp terminal/command_line.cpp
  PROPERTIES COMPILE_OPTIONS -O0)

# A distribution may name the library's folder lib64 or lib/x86_64-linux-gnu.
set(lib_from_bin ..)
cmake_path(APPEND lib_from_bin "${CMAKE_INSTALL_LIBDIR}")
set_source_files_properties(process/preload.cpp PROPERTIES COMPILE_DEFINITIONS ELASTIC_LIB_FROM_BIN="${lib_from_bin}")

include(commands/advise/built_in.cmake)
if(TARGET elastic_tracer)
  add_dependencies(elastic_cli elastic_tracer)
endif()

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
