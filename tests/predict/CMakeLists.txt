elastic_test(predict_test
  SOURCES device_test.cpp features_test.cpp loops_test.cpp model_test.cpp odd_ptx_test.cpp traffic_test.cpp
  USES elastic_predict)

function(add_predict_test name)
  add_test(NAME predict.${name} COMMAND Python3::Interpreter -B -m unittest -v test_${name}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment BUILD_UNDER_TEST=${PROJECT_BINARY_DIR} PYTHONPATH=${PROJECT_BINARY_DIR}/training)
  set_tests_properties(predict.${name} PROPERTIES LABELS cpu TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

add_executable(model_answers model_answers.cpp)
target_link_libraries(model_answers PRIVATE elastic_predict)
add_predict_test(training)
add_predict_test(advise)

if(TARGET dataset)
  add_predict_test(dataset)
endif()

if(TARGET elastic_tracer)
  add_predict_test(programs)
endif()
