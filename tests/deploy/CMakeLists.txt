foreach(name task_prolog slurm ray kubernetes site_cache)
  add_test(NAME deploy.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(deploy.${name} PROPERTIES LABELS cpu TIMEOUT 600 SKIP_REGULAR_EXPRESSION "OK \\(skipped=" ENVIRONMENT
    "BUILD_UNDER_TEST=${PROJECT_BINARY_DIR};SANITIZER_RUNTIME=${ELASTIC_SANITIZER_RUNTIME};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/preload")
endforeach()
