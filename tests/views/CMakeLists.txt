foreach(name report_table report_merge report_page report_trace top)
  add_test(NAME views.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(views.${name} PROPERTIES LABELS cpu TIMEOUT 300
    ENVIRONMENT "CLI_UNDER_TEST=$<TARGET_FILE:elastic_cli>;PYTHONPATH=${PROJECT_BINARY_DIR}/test-readers")
endforeach()

add_test(NAME views.real_runs COMMAND Python3::Interpreter -B -m unittest -v test_real_runs
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set(environment CLI_UNDER_TEST=$<TARGET_FILE:elastic_cli> BUILD_UNDER_TEST=${PROJECT_BINARY_DIR}
  SANITIZER_RUNTIME=${ELASTIC_SANITIZER_RUNTIME} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/preload)
set_tests_properties(views.real_runs PROPERTIES LABELS cpu TIMEOUT 300 ENVIRONMENT "${environment}")
