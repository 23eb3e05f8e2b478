add_library(elastic_empty SHARED empty_library.cpp)
set_target_properties(elastic_empty PROPERTIES SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

elastic_test(basics_test
  SOURCES cuda_libraries_test.cpp deputy_test.cpp device_test.cpp files_test.cpp options_test.cpp
  USES elastic_device elastic_driver elastic_support)
add_dependencies(basics_test elastic_empty)
target_compile_definitions(basics_test PRIVATE
  ELASTIC_EMPTY_LIBRARY="$<TARGET_FILE:elastic_empty>"
  ELASTIC_SETTINGS_MANUAL="${PROJECT_SOURCE_DIR}/docs/reference/settings.md")
