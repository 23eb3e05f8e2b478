# The driver and libc come first, so no hook is called.
add_executable(adopts adopts.c)
target_link_libraries(adopts PRIVATE fake_driver elastic ${CMAKE_DL_LIBS})
target_link_options(adopts PRIVATE LINKER:--no-as-needed,-lc)
set_target_properties(adopts PROPERTIES SKIP_BUILD_RPATH ON)

add_test(NAME api.adoption COMMAND Python3::Interpreter -B -m unittest -v test_adoption
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(api.adoption PROPERTIES LABELS cpu TIMEOUT 300 ENVIRONMENT
  "BUILD_UNDER_TEST=${PROJECT_BINARY_DIR};SANITIZER_RUNTIME=${ELASTIC_SANITIZER_RUNTIME};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/preload")
