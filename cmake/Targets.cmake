add_library(elastic_settings INTERFACE)
target_include_directories(elastic_settings INTERFACE ${PROJECT_SOURCE_DIR}/libelastic)
target_compile_options(elastic_settings INTERFACE
  $<$<COMPILE_LANGUAGE:C,CXX>:-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections>
  $<$<AND:$<COMPILE_LANGUAGE:C,CXX>,$<BOOL:${ELASTIC_WARNINGS_AS_ERRORS}>>:-Werror>
  # g++ 12 reports overlaps that cannot happen inside std::string (GCC bug 105329).
  $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)

# elastic_layer(NAME SOURCES ... USES ...): the static library elastic_NAME, one per folder.
function(elastic_layer name)
  cmake_parse_arguments(LAYER "" "" "SOURCES;USES" ${ARGN})
  add_library(elastic_${name} STATIC ${LAYER_SOURCES})
  target_link_libraries(elastic_${name} PUBLIC elastic_settings ${LAYER_USES})
endfunction()

# elastic_test(NAME SOURCES ... USES ... [LABEL gpu]): a GoogleTest program whose cases CTest lists one by one.
function(elastic_test name)
  cmake_parse_arguments(TEST "" "LABEL" "SOURCES;USES" ${ARGN})
  if(NOT TEST_LABEL)
    set(TEST_LABEL cpu)
  endif()
  add_executable(${name} ${TEST_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  # Optimising GoogleTest's macros takes far longer than it saves.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  target_link_libraries(${name} PRIVATE elastic_settings GTest::gmock GTest::gtest_main ${TEST_USES})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${TEST_LABEL} TIMEOUT 300)
endfunction()
