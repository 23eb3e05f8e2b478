#   cmake -B build-fuzz -DCMAKE_CXX_COMPILER=clang++ -DELASTIC_BUILD_FUZZERS=ON
#   cmake --build build-fuzz --target fuzzers image_fixtures
#   mkdir corpus && build-fuzz/tests/bin/image_fuzzer -max_len=32768 corpus build-fuzz/tests/image/fixtures
option(ELASTIC_BUILD_FUZZERS "Build the libFuzzer targets, which need Clang and its runtime libraries" OFF)
if(NOT ELASTIC_BUILD_FUZZERS)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "ELASTIC_BUILD_FUZZERS needs Clang: configure a new folder with -DCMAKE_CXX_COMPILER=clang++")
endif()

add_custom_target(fuzzers)

# add_fuzzer(NAME LAYER...) compiles the layers again, so that the rest of the build stays free of instrumentation.
function(add_fuzzer name)
  add_executable(${name} ${name}.cpp)
  foreach(layer IN LISTS ARGN)
    get_target_property(sources elastic_${layer} SOURCES)
    get_target_property(libraries elastic_${layer} LINK_LIBRARIES)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/libelastic/${layer}/)
    target_sources(${name} PRIVATE ${sources})
    target_link_libraries(${name} PRIVATE ${libraries})
  endforeach()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_compile_definitions(${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(${name} PRIVATE
    -O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  add_dependencies(fuzzers ${name})
endfunction()

add_fuzzer(image_fuzzer image)
add_fuzzer(ptx_fuzzer ptx predict)
add_fuzzer(cubin_fuzzer image ptx sass)
target_link_libraries(cubin_fuzzer PRIVATE elastic_prepare)
target_include_directories(cubin_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
