add_library(elastic SHARED contexts.cpp copies.cpp dlsym.cpp graphs.cpp hook.cpp launches.cpp lifetime.cpp modules.cpp)
target_sources(elastic PRIVATE forwarded.cpp plain_calls.cpp proc_address.cpp streams.cpp waits.cpp)
target_sources(elastic PRIVATE compiler_routes.cpp compilers.cpp jit_log.cpp jit_options.cpp linker.cpp nvtx.cpp)
target_sources(elastic PRIVATE memory.cpp nvml.cpp other_dlsym.cpp pools.cpp sanitizer.cpp signals.cpp)
target_include_directories(elastic PRIVATE ${PROJECT_SOURCE_DIR}
  INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/libelastic/include>)
target_link_libraries(elastic PRIVATE elastic_api)
target_link_options(elastic PRIVATE
  -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--exclude-libs=ALL LINKER:--gc-sections
  # Our table of hooks must hold our functions, whoever else defines their names.
  LINKER:-Bsymbolic
  # Our threads and thread-exit handlers outlive a dlclose.
  LINKER:-z,nodelete)
set_target_properties(elastic PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
